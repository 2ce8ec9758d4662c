// Builds a module of XeGPU kernels: their arguments, ids, control flow and
// layouts. Tile.h, Blocks.h and Scattered.h have the operations inside them.
#pragma once

#include "codegen/Candidate.h"
#include "codegen/kernels/Tile.h"
#include "space/Layout.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/XeGPU/IR/XeGPU.h"

#include <functional>

namespace xetune {

/// A layout, and the attribute alias that the kernel calls it by.
struct NamedLayout : Layout {
  std::string name;
};

/// The layout of one subgroup's `sg_data`, for a kernel at subgroup level.
Layout withinSubgroup(Layout layout);
/// Whether MLIR 22's verifier takes the layout in a type.
bool mlirAccepts(const Shape &shape, const Layout &layout);
/// The same layout, of a matrix's transpose.
NamedLayout transposed(NamedLayout layout);

struct Loop {
  /// What the kernel calls the counter.
  std::string name;
  Index from, to;
  int64_t step = 1;
};

class KernelWriter {
public:
  KernelWriter(const Target &target, int64_t grf);

  /// Starts a kernel, which is launched after those before it.
  void begin(const std::string &name, const std::vector<Tensor> &tensors,
             const std::array<Extent, 3> &grid, int64_t subgroups);
  KernelSource finish();

  /// The kernel takes each range that it reads as an i32, after its tensors.
  Index sizeOf(const Extent &extent);
  Index workgroupId(int axis);
  /// A kernel that asks for this is at subgroup level.
  Index subgroupId();
  /// Where the subgroup's first `sg_data` tile lies in a tile of `shape`.
  Position subgroupOffsets(const Shape &shape, const Layout &layout);
  /// A tile of each element's own position along `dim`.
  Index coordinates(const Shape &shape, size_t dim);
  /// Where in a tensor with strides the `number`-th position of its first
  /// `axes` axes lies, in elements.
  Index offsetOf(const Tensor &tensor, const Index &number, size_t axes);
  /// An i64 that points `elements` into a tensor.
  mlir::Value address(const Tensor &tensor, const Index &elements = 0);

  using LoopBody = std::function<Tiles(const Index &, const Tiles &)>;
  /// The carried values take the names of those that `body` returns.
  Tiles loop(const Loop &loop, const Tiles &carried, const LoopBody &body);
  /// A loop that runs while `test` holds of the carried values.
  Tiles repeat(const Tiles &carried,
               const std::function<Condition(const Tiles &)> &test,
               const std::function<Tiles(const Tiles &)> &body);
  /// What `body` gives if the condition holds, or else `otherwise`.
  Tiles either(const Condition &condition, const std::function<Tiles()> &body,
               const Tiles &otherwise);
  void when(const Condition &condition, const std::function<void()> &body);

  Tile relayout(const Tile &tile, const NamedLayout &from,
                const NamedLayout &to);
  struct DpasLayouts {
    NamedLayout a, b, c;
  };
  /// `sums` may be the plain number 0.
  Tile dpas(const Tile &left, const Tile &right, const Tile &sums,
            const DpasLayouts &layouts);

  mlir::xegpu::LayoutAttr attributeOf(const NamedLayout &layout);
  /// Upstream lowers a missing hint to "uncached", so each access has one.
  mlir::xegpu::CachePolicyAttr hint(mlir::xegpu::CachePolicy policy);

  IrBuilder b;

private:
  Tiles tilesOf(mlir::ValueRange values);
  /// Fills a block, and ends it with a yield of what `body` gives.
  Tiles fill(mlir::Block *block, const std::function<Tiles()> &body);

  KernelSource source;
  mlir::OwningOpRef<mlir::ModuleOp> file;
  mlir::gpu::GPUModuleOp module;
  mlir::gpu::GPUFuncOp kernel;
  llvm::DenseMap<mlir::Attribute, std::string> aliases;
};

} // namespace xetune
