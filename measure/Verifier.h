// Checks candidates of one problem against its reference.
#pragma once

#include "measure/Device.h"
#include "measure/reference/Reference.h"
#include "space/Kernel.h"

namespace xetune {

class Verifier {
public:
  /// Keeps a reference to `kernel`.
  Verifier(const Kernel &kernel, uint64_t seed);

  /// Runs the program on each set of inputs; see `Buffer::Fill`. Returns where
  /// and how fully it checked; throws `CandidateError` on a wrong result. A
  /// kernel without a reference runs once, and the answer is empty.
  std::string verify(const Device &device, Program &program,
                     const Point &point);

  /// The seconds that a user's reference has for all sets of inputs together.
  void setTimeout(double seconds) { timeout = seconds; }

  /// Makes every later check run the whole problem, so that all of the output
  /// is there to read.
  void runWhole() { whole = true; }

  /// The buffer in which to put an input, in place of the random one.
  Buffer &supply(const std::string &name);

  /// The random inputs, and the outputs that the last run made of them.
  Buffers &buffers() { return random.buffers; }

  /// The inputs to time a kernel on. As many of their bits as may be are
  /// random, since a GPU may compress the rest. Each is complete, unless the
  /// kernel reads little of it.
  Buffers &timingBuffers();

private:
  struct Inputs {
    Buffer::Fill fill;
    Buffers buffers;
    /// The whole outputs, kept for later candidates.
    std::optional<ExpectedOutputs> whole;
    Strings given;
    /// By name, what each output that is also read holds before a run.
    std::map<std::string, Buffer> initial;
  };

  Inputs makeInputs(Buffer::Fill fill, int64_t draw = 0) const;
  static void resetOutputs(Inputs &inputs);
  ExpectedOutputs expect(const Inputs &inputs, const OutputPiece &piece,
                         double seconds = INFINITY) const;
  void expectWhole(const std::vector<Inputs *> &sets);
  void check(Inputs &inputs, Program &program,
             const std::vector<OutputPiece> &pieces, bool runAll);

  const Kernel &kernel;
  uint64_t seed;
  Inputs integers, random;
  std::vector<Inputs> wide;
  Buffers timed;
  bool whole = false;
  double timeout = INFINITY;
};

} // namespace xetune
