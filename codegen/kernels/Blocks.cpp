#include "codegen/kernels/Blocks.h"

#include "codegen/compiler/distribution/DistributeTiles.h"
#include "space/Error.h"

using namespace mlir;

namespace xetune {

// The descriptor starts from an address, since MLIR 22 cannot take a matrix out
// of a memref of higher rank.
Matrix matrixOf(KernelWriter &w, const Tensor &tensor, const Index &index) {
  Extents shape = tensor.allExtents();
  Index rows = shape.size() > 1 ? w.sizeOf(shape[shape.size() - 2]) : 1;
  return matrixOf(w, tensor, index, rows, w.sizeOf(shape.back()));
}

Matrix matrixOf(KernelWriter &w, const Tensor &tensor, const Index &index,
                const Index &rows, const Index &columns,
                std::optional<MatrixAxes> axes) {
  MatrixAxes seen = axes.value_or(MatrixAxes::lastTwoOf(tensor));
  bool isDense = tensor.strides.empty();
  return {.name = tensor.name,
          .address =
              w.address(tensor, isDense ? index * (rows * columns)
                                        : w.offsetOf(tensor, index, seen.row)),
          .type = tensor.type,
          .shape = {rows, columns},
          .strides = {isDense ? columns : pitchOf(tensor, seen).value(), 1}};
}

NamedLayout packedColumns(NamedLayout layout, ElementType type) {
  layout.laneLayout = {1, kLanes};
  layout.laneData = {4 / byteSize(type), 1};
  return layout;
}

static SmallVector<OpFoldResult> offsetsOf(IrBuilder &b, const Place &at) {
  return {at.row.as(b, b.getIndexType()), at.column.as(b, b.getIndexType())};
}

static mlir::Value describe(KernelWriter &w, const Matrix &matrix,
                            const Shape &shape, const NamedLayout &layout) {
  if (auto reason = whyNotDistributable(shape, layout))
    throw CandidateError(Status::CompileError, *reason);
  // MLIR 22 refuses some sound layouts in a type, and then the access alone has
  // it.
  xegpu::LayoutAttr inType = w.attributeOf(layout);
  if (!mlirAccepts(shape, layout))
    inType = nullptr;
  auto type = xegpu::TensorDescType::get(
      w.b.getContext(), shape, typeOf(w.b, matrix.type),
      xegpu::BlockTensorDescAttr::get(w.b.getContext()), inType);
  SmallVector<OpFoldResult> sizes = foldResultsOf(w.b, matrix.shape);
  Tile descriptor(
      w.b, xegpu::CreateNdDescOp::create(w.b, type, matrix.address, sizes,
                                         foldResultsOf(w.b, matrix.strides)));
  return let(matrix.name + "_desc", descriptor).value;
}

Tile loadTile(KernelWriter &w, const Matrix &from, const Place &at,
              const Shape &shape, const NamedLayout &layout) {
  mlir::Value descriptor = describe(w, from, shape, layout);
  auto hint = w.hint(xegpu::CachePolicy::CACHED);
  return let(from.name + "_tile",
             Tile(w.b, xegpu::LoadNdOp::create(
                           w.b, tileType(shape, typeOf(w.b, from.type)),
                           descriptor, offsetsOf(w.b, at), nullptr, nullptr,
                           hint, hint, hint, w.attributeOf(layout))));
}

Tile loadTransposed(KernelWriter &w, const Matrix &from, const Place &at,
                    const Shape &shape, const NamedLayout &layout) {
  Tile loaded = loadTile(w, from, {.row = at.column, .column = at.row},
                         {shape[1], shape[0]}, transposed(layout));
  return let(from.name + "_transposed", transpose(loaded));
}

Tile loadRepeatedRow(KernelWriter &w, const Matrix &from, const Index &column,
                     const Shape &shape, const NamedLayout &layout,
                     const Index &row) {
  NamedLayout oneRow = layout;
  oneRow.name += "_row";
  oneRow.instData[0] = 1;
  if (!oneRow.sgData.empty())
    oneRow.sgData[0] = 1;
  Tile one =
      loadTile(w, from, {.row = row, .column = column}, {1, shape[1]}, oneRow);
  return let(from.name + "_rows", broadcast(one, shape));
}

Tile late(const Tile &loaded) {
  loaded.value.getDefiningOp()->setAttr(kLateAttribute,
                                        loaded.b->getUnitAttr());
  return loaded;
}

void checkNotReplicated(const Shape &shape, const Layout &layout) {
  for (size_t dim = 0; dim < layout.sgLayout.size(); ++dim)
    if (layout.sgLayout[dim] * layout.sgData[dim] > shape[dim])
      throw CandidateError(
          Status::CompileError,
          "a store through a replicated layout is a data race");
}

void storeTile(KernelWriter &w, const Matrix &to, const Place &at,
               const Tile &tile, const NamedLayout &layout) {
  checkNotReplicated(tile.shape(), layout);
  mlir::Value descriptor = describe(w, to, tile.shape(), layout);
  auto hint = w.hint(xegpu::CachePolicy::WRITE_BACK);
  xegpu::StoreNdOp::create(w.b, tile.value, descriptor, offsetsOf(w.b, at),
                           hint, hint, hint, w.attributeOf(layout));
}

void prefetchTile(KernelWriter &w, const Matrix &from, const Place &at,
                  const Shape &shape, const NamedLayout &layout) {
  mlir::Value descriptor = describe(w, from, shape, layout);
  auto hint = w.hint(xegpu::CachePolicy::CACHED);
  xegpu::PrefetchNdOp::create(w.b, descriptor, offsetsOf(w.b, at), hint, hint,
                              hint, w.attributeOf(layout));
}

} // namespace xetune
