// oneDNN's verbose logs, with the problems of their primitives.
#include "tests/fuzz/Fuzz.h"
#include "tuner/models/OneDnn.h"

static void parse(const std::string &input) {
  xetune::Extraction all;
  xetune::readVerboseLog(input, {}, all);
  all.notes();
}
