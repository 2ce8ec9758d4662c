#include "codegen/kernels/matmul/MatmulOutput.h"

#include "codegen/kernels/Activations.h"

namespace xetune {

static Tile loadBias(KernelWriter &w, const Matmul &mm, const Tensor &bias,
                     const Index &group, const Tile &like, const Place &at) {
  if (!mm.conv || mm.conv->channelsLast)
    return loadRepeatedRow(w, matrixOf(w, bias, group, 1, mm.n), at.column,
                           like.shape, like.layout);
  // The filters run along the rows.
  Matrix repeated = matrixOf(w, bias, 0, mm.m, mm.n);
  repeated.strides = {1, 0};
  return gatherFragment(w, repeated, at, like.shape[0]);
}

void writeOutput(KernelWriter &w, const Matmul &mm, const Product &product,
                 const Tile &sums, Place at) {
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
    return matrixOf(w, tensor, index, product.end.value_or(rows), mm.n);
  };
  w.when(exists, [&] {
    Matrix c = matrix(tensors.back());
    Tile tile = w.convert(sums, mm.epilogueType());
    if (mm.accumulate)
      tile = w.sum(tile, w.convert(loadTile(w, c, at, tile.shape, tile.layout),
                                   tile.type));
    tile = applyEpilogue(w, mm.epilogue, tile, [&](Epilogue step) {
      const Tensor &tensor = named(tensors, operandOf(step));
      return step == Epilogue::Bias
                 ? loadBias(w, mm, tensor, product.group, tile, at)
                 : loadTile(w, matrix(tensor), at, tile.shape, tile.layout);
    });
    storeTile(w, c, at, w.convert(tile, mm.out));
  });
}

} // namespace xetune
