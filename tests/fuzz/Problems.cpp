// The two forms of a list of problems, with all the checks behind them.
#include "tuner/input/Problems.h"
#include "space/Text.h"
#include "tests/fuzz/Fuzz.h"
#include "tuner/input/ProblemsCsv.h"

static void parse(const std::string &input) {
  using namespace xetune;
  // A custom kernel would have the fuzzer open paths of its own invention.
  if (lowercase(input).find("custom") != std::string::npos)
    return;
  if (!input.starts_with(',')) {
    readJobs(Yaml::loadText(input, "input"), std::nullopt);
    return;
  }
  Yaml settings = Yaml::loadText("input", "settings");
  InputFile table("input", input.substr(1));
  readJobs(settings.listOf(problemRows(table, settings)), std::nullopt);
}
