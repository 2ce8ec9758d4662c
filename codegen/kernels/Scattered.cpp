#include "codegen/kernels/Scattered.h"

#include "codegen/compiler/Builtins.h"
#include "codegen/compiler/distribution/DistributeTiles.h"
#include "space/Error.h"

using namespace mlir;

namespace xetune {

static mlir::Value offsetsOf(IrBuilder &b, const Index &offsets,
                             const Shape &shape) {
  return broadcastTo(b, offsets.as(b, b.getIndexType()), shape);
}

static void describe(KernelWriter &w, xegpu::AnchorLayoutInterface access,
                     const Scattering &how) {
  if (how.shape.empty())
    return;
  if (auto reason = whyNotDistributable(how.shape, how.layout))
    throw CandidateError(Status::CompileError, *reason);
  access.setAnchorLayout(w.attributeOf(how.layout));
  if (how.contiguity > 1)
    access->setAttr(kContiguityAttribute,
                    w.b.getI64IntegerAttr(how.contiguity));
}

Tile gather(KernelWriter &w, mlir::Value base, ElementType type,
            const Index &offsets, const Scattering &how) {
  auto hint = w.hint(xegpu::CachePolicy::CACHED);
  mlir::Value all = broadcastTo(w.b, Condition().value(w.b), how.shape);
  auto load =
      xegpu::LoadGatherOp::create(w.b, tileType(how.shape, typeOf(w.b, type)),
                                  base, offsetsOf(w.b, offsets, how.shape), all,
                                  IntegerAttr(), hint, hint, hint, nullptr);
  describe(w, load, how);
  return {w.b, load};
}

void scatter(KernelWriter &w, const Tile &tile, mlir::Value base,
             const Index &offsets, const Condition &mask,
             const Scattering &how) {
  auto hint = w.hint(xegpu::CachePolicy::WRITE_BACK);
  mlir::Value flags = broadcastTo(w.b, mask.value(w.b), how.shape);
  describe(w,
           xegpu::StoreScatterOp::create(
               w.b, tile.value, base, offsetsOf(w.b, offsets, how.shape), flags,
               IntegerAttr(), hint, hint, hint, nullptr),
           how);
}

Tile gatherTile(KernelWriter &w, const Matrix &from, const Place &at,
                const Scattering &how) {
  Position position = {at.row, at.column};
  Condition inside;
  Index offsets;
  for (size_t dim : {0, 1}) {
    if (from.strides[dim].is(0))
      continue;
    Index each = position[dim] + w.coordinates(how.shape, dim);
    Condition exists = each < from.shape[dim];
    offsets = offsets + zeroUnless(exists, each) * from.strides[dim];
    inside = inside & exists;
  }
  return select(let("inside", inside),
                let(from.name + "_tile",
                    gather(w, from.address, from.type, offsets, how)),
                0);
}

Tile loadScalar(KernelWriter &w, const Tensor &tensor, const Index &position) {
  Index offset = tensor.strides.empty()
                     ? position
                     : w.offsetOf(tensor, position, tensor.shape.size());
  return let(tensor.name + "_entry",
             gather(w, w.address(tensor, offset), tensor.type, 0, {}));
}

Index loadIndex(KernelWriter &w, const Tensor &table, const Index &position) {
  return toIndex(loadScalar(w, table, position));
}

mlir::Value sharedBuffer(KernelWriter &w, ElementType type, int64_t size) {
  auto buffer =
      MemRefType::get(size, typeOf(w.b, type), MemRefLayoutAttrInterface(),
                      w.b.getI64IntegerAttr(kSharedMemory));
  return let("slm", Tile(w.b, memref::AllocaOp::create(w.b, buffer))).value;
}

} // namespace xetune
