#include "tuner/input/RunFile.h"

#include "codegen/system/Files.h"
#include "db/encoding/Json.h"
#include "measure/Device.h"
#include "space/Text.h"
#include "tuner/input/Problems.h"
#include "tuner/input/ProblemsCsv.h"
#include "tuner/search/Strategy.h"

#include "llvm/ADT/StringRef.h"

namespace xetune {

static Budget readBudget(const Yaml &value) {
  if (!value.isMap())
    return {.candidates = value.integer(1)};
  Budget budget;
  for (const Yaml &entry : value.entries()) {
    if (entry.key() == "candidates")
      budget.candidates = entry.integer(1);
    else if (entry.key() == "patience")
      budget.patience = entry.integer(1);
    else if (entry.key() == "seconds")
      budget.seconds = entry.positiveNumber();
    else if (entry.key() == "total_seconds")
      budget.totalSeconds = entry.positiveNumber();
    else
      entry.fail(
          unknownName("budget key", entry.key(),
                      {"candidates", "patience", "seconds", "total_seconds"}));
  }
  return budget;
}

Target resolveTarget(const std::string &nameOrPath) try {
  return loadTarget(nameOrPath);
} catch (const InputError &) {
  if (std::optional<Target> guessed = findGuessedTarget(nameOrPath))
    return *guessed;
  throw;
}

Strings deviceNames() {
  Strings names = {"auto", "gpu"};
  for (const DeviceInfo &info : builtInDevices())
    names.push_back(info.selector);
  std::ranges::copy(deviceApis(), std::back_inserter(names));
  return names;
}

std::string parseDevice(const std::string &text) {
  std::string device = lowercase(text);
  Strings names = deviceNames();
  for (const std::string &api : deviceApis()) {
    // Besides a number, the name that `--json` shows can follow the colon.
    if (device.starts_with(api + ":") && device.size() > api.size() + 1)
      return api + text.substr(api.size());
    names.push_back(api + ":N");
  }
  if (!std::ranges::count(names, device))
    throw InputError(unknownName("device", text, names));
  return device;
}

std::string parseStrategy(const std::string &text) {
  if (!std::ranges::count(strategyNames(), lowercase(text)))
    throw InputError(unknownName("strategy", text, strategyNames()));
  return lowercase(text);
}

static const Strings kRunKeys = {
    "problems", "target", "device", "strategy", "budget",       "cache",
    "seed",     "space",  "db",     "compiler", "problems_csv", "kernels"};

/// Whether a key is there only for its anchors, as `defaults: &defaults {...}`
/// is. A key that may be a misspelt setting does not count.
static bool onlyHoldsAnchors(const Yaml &file, const std::string &key) {
  return file.isAliased(key) &&
         std::ranges::none_of(kRunKeys, [&](llvm::StringRef known) {
           return known.edit_distance_insensitive(key) <= 2;
         });
}

static void readSetting(Run &run, const Yaml &entry,
                        const std::filesystem::path &folder) {
  const std::string &key = entry.key();
  if (!std::ranges::count(kRunKeys, key))
    entry.fail(unknownName("key", key, kRunKeys));
  if (key == "budget")
    run.budget = readBudget(entry);
  else if (key == "compiler")
    run.compiler = readCompiler(entry, folder);
  else if (key == "kernels")
    run.kernels = entry.integer(1, kMaxKernels);
  else if (key == "seed")
    run.seed = entry.integer(0);
  else
    entry.blaming([&, text = entry.text()] {
      if (key == "target")
        run.target =
            resolveTarget(isTargetFile(text) ? pathFrom(folder, text) : text);
      else if (key == "device")
        run.device = parseDevice(text);
      else if (key == "strategy")
        run.strategy = parseStrategy(text);
      else if (key == "cache")
        run.cache = parseCacheMode(text);
      else
        run.db = pathFrom("", text);
    });
}

Sources sourcesFor(const Run &run, Sources wanted) {
  return run.compiler && run.compiler->can.judgesKernels ? Sources::Unchecked
                                                         : wanted;
}

Run loadRunFile(const std::string &path,
                const std::optional<CompilerSpec> &compiler, Sources sources) {
  if (lowercase(path).ends_with(".csv"))
    throw InputError(cat(path, " is a table; name it in a run file, as in "
                               "'problems_csv: shapes.csv'"));
  Yaml file = Yaml::loadFile(path);
  Run run;
  std::filesystem::path folder = std::filesystem::path(path).parent_path();
  std::optional<Yaml> source;
  std::vector<Yaml> problems;
  std::optional<Yaml> space;
  for (const Yaml &entry : file.entries()) {
    if (entry.key() == "problems" || entry.key() == "problems_csv") {
      source.emplace(entry);
      std::ranges::copy(entry.key() == "problems"
                            ? entry.items()
                            : loadProblemsCsv(entry, folder),
                        std::back_inserter(problems));
    } else if (entry.key() == "space") {
      space.emplace(entry);
    } else if (!onlyHoldsAnchors(file, entry.key())) {
      readSetting(run, entry, folder);
    }
  }
  if (!source)
    file.fail("a run file needs 'problems', a list such as "
              "[{kernel: matmul, m: 512, n: 512, k: 512}]");
  if (compiler && !(compiler->isOnlyName() && run.compiler &&
                    run.compiler->name == compiler->name))
    run.compiler = compiler;
  run.jobs = readJobs(source->listOf(std::move(problems)), space,
                      sourcesFor(run, sources));
  return run;
}

std::vector<Job> parseProblems(const std::string &text, Sources sources) {
  return readJobs(Yaml::loadText(text, "--problem"), std::nullopt, sources);
}

void narrowJobs(std::vector<Job> &jobs, const std::string &text) {
  narrow(jobs, Yaml::loadText(text, "--space"));
}

Config parseConfig(const std::string &text) {
  Config config;
  for (const Yaml &entry : Yaml::loadText(text, "--config").entries())
    config[entry.key()] = entry.integer();
  return config;
}

} // namespace xetune
