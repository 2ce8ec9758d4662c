#include "measure/Verifier.h"

#include "measure/Compare.h"
#include "measure/reference/Inputs.h"
#include "space/Error.h"
#include "space/Text.h"

#include <algorithm>
#include <chrono>

namespace xetune {

/// Whether pieces of the output are checked instead of all of it. Where the
/// whole problem runs anyway, only the reference's cost counts, and that is
/// paid once for all candidates.
static bool isLarge(const Kernel &kernel, bool runsAll) {
  int64_t outputs = product(outputsOf(kernel.tensors()).front().shape);
  if (runsAll)
    return kernel.operations() > 3e11 || outputs > 1 << 25;
  return kernel.operations() > 5e9 || outputs > 1 << 22 ||
         kernel.bytesRead() > 1 << 25;
}

Verifier::Verifier(const Kernel &kernel, uint64_t seed)
    : kernel(kernel), seed(seed),
      integers(makeInputs(Buffer::Fill::SmallIntegers)),
      random(makeInputs(Buffer::Fill::Random)) {
  // Each row of a small problem may have code of its own, and its few elements
  // can all round the right way by luck. So it gets several draws.
  constexpr double kMostDraws = 32, kEnoughBytes = 2 << 20,
                   kEnoughOperations = 1e8;
  double bytes = 0;
  for (const Tensor &tensor : kernel.tensors())
    bytes += double(tensor.bytes());
  auto draws = int64_t(std::clamp(
      std::min(kEnoughBytes / bytes, kEnoughOperations / kernel.operations()),
      1.0, kMostDraws));
  while (std::ssize(wide) < draws)
    wide.push_back(makeInputs(Buffer::Fill::Wide, std::ssize(wide)));
}

Verifier::Inputs Verifier::makeInputs(Buffer::Fill fill, int64_t draw) const {
  Inputs inputs{.fill = fill};
  RandomStream seeds(seed, int64_t(fill) + draw);
  for (const Tensor &tensor : kernel.tensors()) {
    Buffer &buffer = inputs.buffers.emplace_back(tensor);
    if (tensor.access != Access::Write)
      buffer.fill(fill, seeds.bits());
  }
  shapeInputs({.kernel = kernel,
               .problem = kernel.problem,
               .buffers = inputs.buffers,
               .fill = fill,
               .seed = seeds.bits(),
               .draw = draw,
               .given = inputs.given});
  for (Buffer &buffer : inputs.buffers)
    if (const Tensor &tensor = buffer.tensor();
        tensor.access == Access::ReadWrite)
      std::swap(inputs.initial.emplace(tensor.name, tensor).first->second,
                buffer);
  resetOutputs(inputs);
  return inputs;
}

Buffer &Verifier::supply(const std::string &name) {
  random.given.push_back(name);
  random.whole.reset();
  Strings names;
  for (Buffer &buffer : random.buffers) {
    const Tensor &tensor = buffer.tensor();
    if (tensor.access == Access::Write)
      continue;
    if (tensor.name == name)
      return tensor.isOutput() ? random.initial.at(name) : buffer;
    names.push_back(tensor.name);
  }
  throw InputError(unknownName("input", name, names));
}

Buffers &Verifier::timingBuffers() {
  // The random set has full significands, but only 8 bits in an i32.
  auto isNarrowed = [](const Buffer &buffer) {
    return buffer.tensor().type == ElementType::I32 &&
           buffer.tensor().access != Access::Write;
  };
  bool isMixed =
      random.given.empty() && std::ranges::any_of(random.buffers, isNarrowed);
  for (size_t i = timed.size(); isMixed && i < random.buffers.size(); ++i) {
    const Buffer &source =
        (isNarrowed(random.buffers[i]) ? wide.front() : random).buffers[i];
    if (source.tensor().isOutput())
      timed.push_back(source.clone());
    else
      timed.emplace_back(source.tensor()).mirror(source);
  }
  Buffers &chosen = isMixed ? timed : random.buffers;
  for (const Buffer &buffer : chosen)
    if (buffer.tensor().isOutput() ||
        double(buffer.tensor().bytes()) <= 2 * kernel.bytesRead())
      buffer.bytes();
  return chosen;
}

/// Nothing that an earlier run left may pass for this one's result.
void Verifier::resetOutputs(Inputs &inputs) {
  for (Buffer &buffer : inputs.buffers) {
    const Tensor &tensor = buffer.tensor();
    if (tensor.access == Access::ReadWrite)
      buffer.mirror(inputs.initial.at(tensor.name));
    else if (tensor.access == Access::Write)
      buffer.poison();
  }
}

static OutputPiece allOf(const Tensor &output) {
  const Shape &shape = output.shape;
  return {.origin = Shape(shape.size()), .extent = shape};
}

static const char *nameOf(Buffer::Fill fill) {
  if (fill == Buffer::Fill::SmallIntegers)
    return "small integers";
  return fill == Buffer::Fill::Wide ? "inputs of wide range" : "random inputs";
}

ExpectedOutputs Verifier::expect(const Inputs &inputs, const OutputPiece &piece,
                                 double seconds) const {
  return reference({.kernel = kernel,
                    .problem = kernel.problem,
                    .buffers = inputs.buffers,
                    .origin = piece.origin,
                    .extent = piece.extent,
                    .fill = inputs.fill,
                    .seconds = seconds});
}

/// This comes before any run of a kernel, so that a slow reference and a slow
/// kernel are not taken for each other.
void Verifier::expectWhole(const std::vector<Inputs *> &sets) {
  using Clock = std::chrono::steady_clock;
  OutputPiece all = allOf(outputsOf(kernel.tensors()).front().stored());
  for (auto start = Clock::now(); Inputs *inputs : sets) {
    if (inputs->whole)
      continue;
    resetOutputs(*inputs);
    std::chrono::duration<double> spent = Clock::now() - start;
    inputs->whole =
        expect(*inputs, all, std::max(timeout - spent.count(), 0.0));
  }
}

/// With no pieces, checks the whole outputs.
void Verifier::check(Inputs &inputs, Program &program,
                     const std::vector<OutputPiece> &pieces, bool runAll) {
  resetOutputs(inputs);
  std::vector<Buffer *> outputs;
  for (Buffer &buffer : inputs.buffers)
    if (buffer.tensor().isOutput())
      outputs.push_back(&buffer);
  const char *kind =
      inputs.given.empty() ? nameOf(inputs.fill) : "the given inputs";
  auto judge = [&](Buffer &output, OutputPiece piece, const Expected &wanted) {
    // An output with one value for each row of the first lacks the last axis.
    const Shape &shape = output.tensor().shape;
    piece.origin.resize(shape.size());
    piece.extent.resize(shape.size());
    piece.extent.back() = std::min(piece.extent.back(), shape.back());
    compare(output, piece, wanted, kind);
    checkGaps(output, piece);
  };

  if (pieces.empty()) {
    program.run(inputs.buffers);
    for (size_t i = 0; i < inputs.whole->size(); ++i)
      judge(*outputs[i], allOf(outputs[i]->tensor()), inputs.whole->at(i));
    return;
  }

  std::vector<ExpectedOutputs> expected;
  WorkgroupSample sample(pieces.front().workgroups.size());
  for (const OutputPiece &piece : pieces) {
    expected.push_back(expect(inputs, piece));
    for (size_t i = 0; i < sample.size(); ++i)
      sample[i].insert(piece.workgroups[i].begin(), piece.workgroups[i].end());
  }
  program.run(inputs.buffers, runAll ? nullptr : &sample);
  for (size_t i = 0; i < pieces.size(); ++i)
    for (size_t j = 0; j < outputs.size(); ++j)
      judge(*outputs[j], pieces[i], expected[i].at(j));
}

std::string Verifier::verify(const Device &device, Program &program,
                             const Point &point) {
  bool runAll = whole || !device.runsSamples();
  int64_t elements = product(outputsOf(kernel.tensors()).front().shape);
  std::vector<OutputPiece> pieces;
  if (isLarge(kernel, runAll))
    pieces = kernel.samplePieces(point);

  std::vector<Inputs *> sets = {&integers, &random};
  for (Inputs &inputs : wide)
    sets.push_back(&inputs);
  std::string caveat;
  if (pieces.empty()) {
    expectWhole(sets);
    if (random.whole->empty()) {
      check(random, program, pieces, runAll);
      return "";
    }
    caveat = random.whole->caveat;
  }
  for (Inputs *inputs : sets)
    check(*inputs, program, pieces, runAll);

  int64_t checked = 0;
  for (const OutputPiece &piece : pieces)
    checked += product(piece.extent);
  if (pieces.empty() || checked == elements)
    return cat(device.info.id.name, ", in full", caveat.empty() ? "" : ", ",
               caveat);
  return cat(device.info.id.name, ", on ", pieces.size(),
             " sampled workgroup tiles (", checked, " of ", elements,
             " elements)");
}

} // namespace xetune
