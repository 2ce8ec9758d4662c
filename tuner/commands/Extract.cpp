#include "tuner/linalg/Extract.h"
#include "space/Family.h"
#include "space/Ranges.h"
#include "space/Text.h"
#include "tuner/commands/Command.h"
#include "tuner/commands/Output.h"

namespace xetune {

static std::string yamlOf(const Value &value) {
  if (const auto *words = std::get_if<Strings>(&value))
    return cat("[", join(*words), "]");
  if (const auto *word = std::get_if<std::string>(&value))
    return *word;
  return std::visit([](const auto &held) { return dump(held); }, value);
}

static std::string yamlOf(const Extraction::Found &found) {
  const Problem &problem = found.problem;
  Strings keys = {"kernel: " + problem.kernel};
  Problem::Keys written = writtenKeys(problem);
  for (const Key &key : findFamily(problem.kernel).keys)
    if (written.contains(key.name))
      keys.push_back(cat(key.name, ": ", yamlOf(written.at(key.name))));
  keys.push_back(cat("weight: ", found.count));
  return cat("{", join(keys), "}");
}

namespace {

class ExtractCommand {
public:
  void define(CLI::App &app) {
    app.add_option("file", path,
                   "MLIR with linalg ops, or - for standard input")
        ->required();
    app.add_option("--dynamic", dynamic,
                   "The range of each ? in the IR, as in 1..8192");
    app.add_flag("--json", json, "Print JSON Lines");
  }

  int run() const {
    Extraction all = extractProblems(path, dynamic);
    for (const std::string &refusal : all.refusals)
      note(refusal);
    if (all.problems.empty()) {
      note(cat(path, " has no op that xetune can tune"));
      return NegativeAnswer;
    }
    if (!json)
      printLine("problems:");
    for (const Extraction::Found &found : all.problems)
      if (json)
        printJson({{"problem", found.problem}, {"weight", found.count}});
      else
        printLine("  - " + yamlOf(found));
    return Success;
  }

private:
  std::string path, dynamic;
  bool json = false;
};

const RegisterCommand
    kExtract("extract", "Print a run file of the problems in a linalg module",
             defineCommand<ExtractCommand>);

} // namespace
} // namespace xetune
