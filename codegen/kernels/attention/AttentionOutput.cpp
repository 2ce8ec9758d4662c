#include "codegen/kernels/attention/AttentionOutput.h"

#include "codegen/kernels/Activations.h"
#include "codegen/kernels/attention/AttentionOperands.h"

#include <numbers>

namespace xetune {

double exponentFactor(const Attention &attention) {
  return std::numbers::log2e *
         (hasPlainScores(attention) ? attention.scale : 1);
}

// A weight that overflows makes the output 0, as it nearly is.
Tile sinkWeights(const Attention &attention, const Tile &sinks,
                 const Tile &max) {
  Tile scores = convert(sinks, ElementType::F32);
  if (hasPlainScores(attention))
    scores = scores * (1 / attention.scale);
  return let("sink", shiftedExp2(scores, max, exponentFactor(attention)));
}

// A query that sees no key gives zeros.
Tile outputFactor(KernelWriter &w, const Attention &attention,
                  const Tile &total) {
  Condition isEmpty = compare(FloatTest::OEQ, total, 0);
  return select(
      isEmpty, 0,
      (attention.isQuantized() ? cacheScale(w, attention, "v_scale") : 1) /
          total);
}

void writeMerge(KernelWriter &w, const Attention &attention, int64_t splits) {
  Tensor partials = attention.partials(splits);
  const Tensor &output = attention.tensors.back();
  std::vector<Tensor> arguments = {partials};
  for (const Tensor &tensor : attention.tensors)
    if (llvm::is_contained({"sinks", "v_scale", "O"}, tensor.name))
      arguments.push_back(tensor);
  int64_t width = attention.width;
  int64_t slices = attention.slices();
  w.begin("attention_merge", arguments,
          {attention.group() * slices, attention.kvHeads, attention.sequences},
          width / kLanes);
  Scattering how{
      .shape = {width},
      .layout = {{.sgLayout = {width / kLanes}, .sgData = {kLanes}}, "head"}};
  Index matrix = w.workgroupId(2) * attention.kvHeads + w.workgroupId(1);
  Index row = w.workgroupId(0) / slices;
  Index slice = w.workgroupId(0) % slices;
  Index columns = w.coordinates(how.shape, 0);
  double factor = exponentFactor(attention);
  Tiles totals = w.loop(
      {.name = "split", .to = splits},
      {splat(w.b, kMax.neutral, partials.type), splat(w.b, 0, partials.type),
       splat(w.b, 0, partials.type, how.shape)},
      [&](const Index &split, const Tiles &carried) {
        Index start =
            (((matrix * splits + split) * slices + slice) * attention.group() +
             row) *
            partials.shape.back();
        Tile own = loadScalar(w, partials, start + width);
        Tile max = let("max", larger(carried[0], own));
        auto merged = [&](const Tile &soFar, const Tile &part) {
          Tile added = part * shiftedExp2(own, max, factor);
          return fma(soFar, shiftedExp2(carried[0], max, factor), added);
        };
        return Tiles{
            max,
            let("sum",
                merged(carried[1], loadScalar(w, partials, start + width + 1))),
            let("acc",
                merged(carried[2], gather(w, w.address(partials, start),
                                          partials.type, columns, how)))};
      });
  Index head = w.workgroupId(1) * attention.group() + row;
  Tile total = totals[1];
  if (attention.hasSinks)
    total = total + sinkWeights(attention,
                                loadScalar(w, named(arguments, "sinks"), head),
                                totals[0]);
  Index start =
      output.strides.empty()
          ? (matrix * attention.group() + row) * attention.headDim
          : offsetOfHead(w, attention, output, w.workgroupId(2), head);
  columns = columns + slice * width;
  scatter(w,
          convert(totals[2] * outputFactor(w, attention, total), output.type),
          w.address(output, start), columns, columns < attention.headDim, how);
}

} // namespace xetune
