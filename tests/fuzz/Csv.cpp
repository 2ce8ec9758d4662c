// Tables, and the recorded spaces that `replay` reads in any format.
#include "tests/fuzz/Fuzz.h"
#include "tuner/formats/RecordedSpace.h"

static void parse(const std::string &input) {
  xetune::InputFile file("input", input);
  xetune::Recording recording = xetune::readRecordedSpace(file).recording;
  if (!(recording.optimum > 0) ||
      recording.times.size() != recording.space.size())
    throw std::logic_error("a space was accepted that cannot be replayed");
}
