#include "codegen/kernels/matmul/MatmulOutput.h"

#include "codegen/kernels/Activations.h"
#include "codegen/kernels/Scattered.h"

namespace xetune {

/// A tile whose every column is the same part of a tensor. `end` is that of the
/// rows, if the tile may pass it.
static Tile loadRepeatedColumn(KernelWriter &w, const Tensor &tensor,
                               const std::optional<Index> &end,
                               const Shape &shape, const NamedLayout &layout,
                               const Place &at) {
  Index row = at.row + w.coordinates(shape, 0);
  // No result is stored for a row past the end.
  if (end)
    row = minimum(narrow(row), narrow(*end) - 1);
  return let(tensor.name + "_tile",
             gather(w, w.address(tensor), tensor.type, widen(row),
                    {.shape = shape, .layout = layout}));
}

static Tile loadBias(KernelWriter &w, const Matmul &mm, const Tensor &bias,
                     const Index &group, const Shape &shape,
                     const NamedLayout &layout, const Place &at) {
  if (!mm.conv || mm.conv->channelsLast)
    return loadRepeatedRow(w,
                           matrixOf(w, bias, group, 1, mm.n, mm.axesOf(bias)),
                           at.column, shape, layout);
  // The filters run along the rows.
  return loadRepeatedColumn(w, bias, Index(mm.m), shape, layout, at);
}

void writeOutput(KernelWriter &w, const Matmul &mm, const Product &product,
                 const Tile &sums, const NamedLayout &layout, Place at) {
  std::vector<Tensor> tensors = mm.results();
  Index index = product.batch;
  Index rows = w.sizeOf(mm.rows);
  Condition exists;
  if (mm.conv && mm.conv->channelsLast) {
    // Each row of pixels is a matrix.
    exists = at.row < rows;
    Position pixel = delinearize(narrow(at.row), {0, mm.conv->paddedWidth()});
    index = widen(pixel[0]);
    at.row = widen(pixel[1]);
    rows = mm.conv->outWidth;
  }
  auto matrix = [&](const Tensor &tensor) {
    return matrixOf(w, tensor, index, product.end.value_or(rows), mm.n,
                    mm.axesOf(tensor));
  };
  w.when(exists, [&] {
    Matrix c = matrix(tensors.back());
    Shape shape = sums.shape();
    ElementType type = mm.epilogueType();
    Tile tile = convert(sums, type);
    if (mm.hasRowScales())
      tile = tile * convert(loadRepeatedColumn(w, named(tensors, "a_scale"),
                                               product.hasAllRows
                                                   ? std::nullopt
                                                   : std::optional(rows),
                                               shape, layout, at),
                            type);
    if (mm.accumulate)
      tile = tile + convert(late(loadTile(w, c, at, shape, layout)), type);
    tile = applyEpilogue(mm.epilogue, tile, type, [&](Epilogue step) {
      const Tensor &tensor = named(tensors, operandOf(step));
      return step == Epilogue::Bias
                 ? loadBias(w, mm, tensor, product.group, shape, layout, at)
                 : late(loadTile(w, matrix(tensor), at, shape, layout));
    });
    storeTile(w, c, at, convert(tile, mm.out), layout);
  });
}

} // namespace xetune
