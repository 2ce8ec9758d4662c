#include "space/Family.h"
#include "space/Ranges.h"
#include "space/Strides.h"
#include "space/Text.h"
#include "tuner/commands/Command.h"
#include "tuner/commands/Output.h"
#include "tuner/models/Extraction.h"

namespace xetune {

static std::string yamlOf(const Value &value) {
  if (const auto *words = std::get_if<Strings>(&value))
    return cat("[", join(*words), "]");
  if (const auto *word = std::get_if<std::string>(&value))
    return *word;
  return std::visit([](const auto &held) { return dump(held); }, value);
}

/// A name is the user's text, and stays one word of YAML.
static std::string yamlOfName(const std::string &name) {
  bool isPlain = std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) || c == '_' || c == '.';
  });
  return isPlain && lowercase(name) != "null" ? name : dump(name);
}

static const char *clockOf(const Extraction::Found &found) {
  return found.isHostTime ? "host" : "device";
}

static Json sizeWeightsOf(const Extraction::Found &found) {
  return found.usualSize ? Json{{cat(*found.usualSize), 1}} : Json();
}

static std::string yamlOf(const Extraction::Found &found) {
  const Problem &problem = found.problem;
  Strings names;
  std::ranges::transform(found.names, std::back_inserter(names), yamlOfName);
  Strings keys;
  if (!names.empty())
    keys.push_back("name: " +
                   (names.size() == 1 ? names.front() : yamlOf(names)));
  keys.push_back("kernel: " + problem.kernel);
  Problem::Keys written = writtenKeys(problem);
  for (const Key &key : findFamily(problem.kernel).keys)
    if (written.contains(key.name))
      keys.push_back(cat(key.name, ": ", yamlOf(written.at(key.name))));
  Strings strides;
  for (const auto &[name, each] : stridesIn(problem))
    strides.push_back(cat(name, ": [", join(each), "]"));
  if (!strides.empty())
    keys.push_back(cat(kStridesKey, ": {", join(strides), "}"));
  if (found.usualSize)
    keys.push_back(cat("size_weights: {", *found.usualSize, ": 1}"));
  keys.push_back(fmt::format("weight: {}", found.weight));
  if (found.loggedUs)
    keys.push_back(fmt::format("onednn_us: {:.6g}, onednn_clock: {}",
                               *found.loggedUs, clockOf(found)));
  return cat("{", join(keys), "}");
}

namespace {

class ExtractCommand {
public:
  void define(CLI::App &app) {
    app.add_option("file", path,
                   "A model's config.json, a oneDNN log or shape file, or "
                   "linalg; - is standard input")
        ->required();
    app.add_option(
        "--tokens", options.tokens,
        "A model's tokens in one forward pass, as in 512 or 1..8192");
    app.add_option("--context", options.context,
                   "The keys that they see; by default up to as many");
    app.add_option("--batch", options.batch,
                   "List a server's problems, for this many sequences in a "
                   "pass, as in 1..32");
    app.add_option("--page-size", options.pageSize,
                   "List a server's problems, with this many keys in a page of "
                   "its cache")
        ->check(CLI::Range(1, 1 << 20).description(""));
    app.add_option("--tensor-parallel,--tp", options.tensorParallel,
                   "The GPUs that share a model's layers")
        ->check(CLI::Range(1, 1024).description(""));
    app.add_option("--dtype", options.dtype,
                   "f16 or bf16, in place of a model's own type");
    app.add_option(
        "--kv-dtype", options.kvDtype,
        "The type of a model's cache, such as f8e4m3, in place of its own");
    app.add_option("--passes", options.passes, "The forward passes in a log")
        ->check(CLI::Range(1, INT32_MAX).description(""));
    app.add_option("--dynamic", options.dynamic,
                   "The range of each ? in the IR, as in 1..8192");
    app.add_flag("--json", json, "Print JSON Lines");
  }

  int run() const {
    Extraction all = extractProblems(path, options);
    std::ranges::for_each(all.notes(), note);
    if (all.problems().empty()) {
      note(cat(path, " has no op that xetune can tune"));
      return NegativeAnswer;
    }
    if (!json)
      printLine("problems:");
    for (const Extraction::Found &found : all.problems())
      if (json)
        printJson(
            {{"problem", found.problem},
             {"weight", found.weight == std::floor(found.weight)
                            ? Json(int64_t(found.weight))
                            : Json(found.weight)},
             {"name", found.names.empty() ? describe(found.problem)
                                          : found.names.front()},
             {"names", found.names},
             {"size_weights", sizeWeightsOf(found)},
             {"onednn_us", found.loggedUs},
             {"onednn_clock", found.loggedUs ? Json(clockOf(found)) : Json()}});
      else
        printLine("  - " + yamlOf(found));
    return Success;
  }

private:
  std::string path;
  ExtractOptions options;
  bool json = false;
};

} // namespace

Action defineExtract(CLI::App &app) {
  return defineCommand<ExtractCommand>(app);
}

} // namespace xetune
