#include "measure/Verifier.h"

#include "measure/reference/Inputs.h"
#include "space/Error.h"
#include "space/Text.h"

#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <cmath>

namespace xetune {

/// Beyond these, pieces of the output are checked instead of all of it. The
/// reference is computed once for all candidates, so it may cost more than a
/// run on the CPU device.
constexpr double kMaxOperationsOnCpu = 5e9, kMaxReferenceOperations = 3e11;
constexpr int64_t kMaxReferenceElements = int64_t{1} << 25;

Verifier::Verifier(const Kernel &kernel, uint64_t seed)
    : kernel(kernel), seed(seed),
      integers(makeInputs(Buffer::Fill::SmallIntegers)),
      random(makeInputs(Buffer::Fill::Random)) {}

Verifier::Inputs Verifier::makeInputs(Buffer::Fill fill) const {
  Inputs inputs{fill};
  for (const Tensor &tensor : kernel.tensors()) {
    Buffer &buffer = inputs.buffers.emplace_back(tensor);
    if (tensor.access == Access::Read)
      buffer.fill(fill, seed + inputs.buffers.size());
  }
  shapeInputs({kernel.problem, inputs.buffers, fill, seed, inputs.given});
  if (const Buffer &output = inputs.buffers.back();
      std::ranges::count(inputs.given, output.tensor().name))
    std::ranges::copy(
        output.bytes(),
        inputs.givenOutput.emplace(output.tensor()).mutableBytes().begin());
  return inputs;
}

Buffer &Verifier::supply(const std::string &name) {
  random.given.push_back(name);
  random.whole.reset();
  Words names;
  for (Buffer &buffer : random.buffers) {
    const Tensor &tensor = buffer.tensor();
    if (tensor.access == Access::Write)
      continue;
    if (tensor.name == name)
      return tensor.access == Access::Read ? buffer
                                           : random.givenOutput.emplace(tensor);
    names.push_back(tensor.name);
  }
  throw InputError(unknownWord("input", name, names));
}

/// Nothing that an earlier run left may pass for this one's result.
void Verifier::resetOutput(Inputs &inputs) const {
  Buffer &output = inputs.buffers.back();
  if (output.tensor().access == Access::Write)
    output.poison();
  else if (inputs.givenOutput)
    std::ranges::copy(inputs.givenOutput->bytes(),
                      output.mutableBytes().begin());
  else
    output.fill(inputs.fill, seed);
}

static bool matches(double got, double want, double tolerance,
                    ElementType type) {
  if (std::isnan(want))
    return std::isnan(got);
  if (std::isinf(want) || !std::isfinite(tolerance))
    return got == roundTo(type, want);
  // Rounding keeps order, so the ends of the interval bound the rounded result.
  return std::abs(got - want) <= tolerance ||
         (roundTo(type, want - tolerance) <= got &&
          got <= roundTo(type, want + tolerance));
}

/// The position in the tensor of the `index`-th element of a piece.
static Shape positionOf(const OutputPiece &piece, int64_t index) {
  Shape position = piece.origin;
  for (size_t dim = position.size(); dim-- > 0; index /= piece.extent[dim])
    position[dim] += index % piece.extent[dim];
  return position;
}

static void compare(const Buffer &output, const OutputPiece &piece,
                    const Expected &expected, const char *inputs) {
  const Tensor &tensor = output.tensor();
  std::vector<double> row(piece.extent.back());
  std::string first;
  int64_t wrong = 0;
  for (int64_t start = 0; start < std::ssize(expected.values);
       start += std::ssize(row)) {
    Shape position = positionOf(piece, start);
    int64_t offset = 0;
    for (size_t dim = 0; dim < position.size(); ++dim)
      offset = offset * tensor.shape[dim] + position[dim];
    output.read(offset, row);
    for (int64_t i = start; double got : row) {
      double want = expected.values[i];
      double tolerance = expected.tolerances[i++];
      if (matches(got, want, tolerance, tensor.type) || wrong++ > 0)
        continue;
      first =
          llvm::formatv("{0}[{1}] is {2:e6}, not {3:e6} +- {4:e1}", tensor.name,
                        join(positionOf(piece, i - 1)), got, want, tolerance);
      if (matches(got, poisonValue(tensor.type), 0, tensor.type))
        first += ", so it was probably never written";
    }
  }
  if (wrong > 0)
    throw CandidateError(Status::WrongResult,
                         cat(wrong, " of ", expected.values.size(),
                             " elements are wrong on ", inputs, ": ", first));
}

/// With no pieces, checks the whole output.
void Verifier::check(Inputs &inputs, Program &program,
                     const std::vector<OutputPiece> &pieces, bool runAll) {
  resetOutput(inputs);
  bool exact = inputs.fill == Buffer::Fill::SmallIntegers;
  auto expect = [&](const OutputPiece &piece) {
    return reference(
        {kernel.problem, inputs.buffers, piece.origin, piece.extent, exact});
  };
  const Buffer &output = inputs.buffers.back();
  const char *kind = exact ? "small integers" : "random inputs";
  if (!inputs.given.empty())
    kind = "the given inputs";

  if (pieces.empty()) {
    const Shape &shape = output.tensor().shape;
    OutputPiece all{Shape(shape.size()), shape};
    if (!inputs.whole)
      inputs.whole = expect(all);
    program.run(inputs.buffers);
    compare(output, all, *inputs.whole, kind);
    return;
  }

  std::vector<Expected> expected;
  WorkgroupSample sample(pieces.front().workgroups.size());
  for (const OutputPiece &piece : pieces) {
    expected.push_back(expect(piece));
    for (size_t i = 0; i < sample.size(); ++i)
      sample[i].insert(piece.workgroups[i].begin(), piece.workgroups[i].end());
  }
  program.run(inputs.buffers, runAll ? nullptr : &sample);
  for (size_t i = 0; i < pieces.size(); ++i)
    compare(output, pieces[i], expected[i], kind);
}

std::string Verifier::verify(const Device &device, Program &program,
                             const Point &point) {
  bool runAll = whole || !device.runsSamples();
  int64_t elements = product(random.buffers.back().tensor().shape);
  std::vector<OutputPiece> pieces;
  if (kernel.operations() >
          (runAll ? kMaxReferenceOperations : kMaxOperationsOnCpu) ||
      elements > kMaxReferenceElements)
    pieces = kernel.samplePieces(point);

  check(integers, program, pieces, runAll);
  check(random, program, pieces, runAll);

  int64_t checked = 0;
  for (const OutputPiece &piece : pieces)
    checked += product(piece.extent);
  if (pieces.empty() || checked == elements)
    return device.info.id.name + ", in full";
  return cat(device.info.id.name, ", on ", pieces.size(),
             " sampled workgroup tiles (", checked, " of ", elements,
             " elements)");
}

} // namespace xetune
