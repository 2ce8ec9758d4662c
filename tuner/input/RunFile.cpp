#include "tuner/input/RunFile.h"

#include "db/Json.h"
#include "space/Family.h"
#include "space/Text.h"
#include "tuner/input/Yaml.h"
#include "tuner/search/Strategy.h"

#include <filesystem>

namespace xetune {

constexpr size_t kMaxKnobValues = 256;

/// Narrows a job further, checking the knobs' names against its family.
static void narrow(Job &job, const Yaml &space) {
  auto kernel = bindKernel(job.problem, builtInTargets().front());
  for (const Yaml &knob : space.entries()) {
    knob.blaming([&] { return kernel->knobIndex(knob.key()); });
    std::vector<int64_t> values;
    for (const Yaml &value : knob.items())
      values.push_back(value.integer(-INT32_MAX, INT32_MAX));
    if (values.empty() || values.size() > kMaxKnobValues)
      knob.fail(cat("'", knob.key(), "' needs from 1 to ", kMaxKnobValues,
                    " values"));
    job.space[knob.key()] = values;
  }
}

/// One value for each problem that the key expands to.
static std::vector<Value> readValues(const Key &key, const Yaml &entry) {
  if (key.kind == Key::Flag)
    return {entry.flag()};
  if (key.kind == Key::Type)
    return {entry.text()};
  Words words;
  std::vector<Value> sizes;
  for (const Yaml &item : entry.items()) {
    if (key.kind == Key::WordList)
      words.push_back(item.text());
    else
      sizes.emplace_back(item.integer(1, kMaxSize));
  }
  if (key.kind == Key::WordList)
    return {words};
  if (sizes.empty())
    entry.fail(
        cat("'", key.name, "' is an empty list; give at least one size"));
  return sizes;
}

static const Family &familyOf(const Yaml &spec) {
  for (const Yaml &entry : spec.entries()) {
    if (entry.key() != "kernel")
      continue;
    std::string name = entry.text();
    return *entry.blaming([&] { return &findFamily(name); });
  }
  spec.fail("a problem needs 'kernel', as in {kernel: matmul, m: 512, n: 512, "
            "k: 512}");
}

static void addJobs(std::vector<Job> &jobs, const Yaml &spec,
                    const std::optional<Yaml> &runSpace) {
  const Family &family = familyOf(spec);
  Words known = {"kernel", "space", "weight"};
  for (const Key &key : family.keys)
    known.push_back(key.name);

  std::vector<Problem> problems = {{family.name}};
  std::optional<Yaml> ownSpace;
  Job job;
  for (const Yaml &entry : spec.entries()) {
    if (!std::ranges::count(known, entry.key()))
      entry.fail(unknownWord("problem key", entry.key(), known));
    if (entry.key() == "space") {
      ownSpace.emplace(entry);
    } else if (entry.key() == "weight") {
      job.weight = entry.positiveNumber();
    } else if (entry.key() != "kernel") {
      std::vector<Value> values = readValues(family.key(entry.key()), entry);
      if (jobs.size() + problems.size() * values.size() > kMaxProblems)
        entry.fail(cat("more than ", kMaxProblems, " problems; split the run"));
      std::vector<Problem> expanded;
      for (const Problem &problem : problems)
        for (const Value &value : values)
          expanded.emplace_back(problem).keys[entry.key()] = value;
      problems = std::move(expanded);
    }
  }

  for (const Problem &problem : problems) {
    job.problem = spec.blaming([&] { return canonical(problem); });
    if (&problem == problems.data())
      for (const std::optional<Yaml> &space : {runSpace, ownSpace})
        if (space)
          narrow(job, *space);
    jobs.push_back(job);
  }
}

/// A problem that is named twice is tuned once, with both its weights.
static std::vector<Job> readJobs(const Yaml &list,
                                 const std::optional<Yaml> &space) {
  std::vector<Job> all;
  for (const Yaml &spec : list.items())
    addJobs(all, spec, space);
  if (all.empty())
    list.fail("the list of problems is empty");
  std::vector<Job> distinct;
  std::map<std::pair<Problem, Narrowing>, size_t> positions;
  for (Job &job : all) {
    auto [found, isNew] =
        positions.try_emplace({job.problem, job.space}, distinct.size());
    if (isNew)
      distinct.push_back(std::move(job));
    else
      distinct[found->second].weight += job.weight;
  }
  return distinct;
}

static Budget readBudget(const Yaml &value) {
  if (!value.isMap())
    return {value.integer(1)};
  Budget budget;
  for (const Yaml &entry : value.entries()) {
    if (entry.key() == "candidates")
      budget.candidates = entry.integer(1);
    else if (entry.key() == "seconds")
      budget.seconds = entry.positiveNumber();
    else if (entry.key() == "total_seconds")
      budget.totalSeconds = entry.positiveNumber();
    else
      entry.fail(unknownWord("budget key", entry.key(),
                             {"candidates", "seconds", "total_seconds"}));
  }
  return budget;
}

static bool isPath(const std::string &target) {
  return target.find_first_of("./") != std::string::npos;
}

Target loadTarget(const std::string &nameOrPath) {
  if (!isPath(nameOrPath))
    return findTarget(nameOrPath);
  Yaml file = Yaml::loadFile(nameOrPath);
  TargetFields fields;
  for (const Yaml &entry : file.entries()) {
    Words items;
    for (const Yaml &item : entry.items())
      items.push_back(item.text());
    fields[entry.key()] = join(items);
  }
  return file.blaming([&] { return makeTarget(fields); });
}

std::string parseDevice(const std::string &text) {
  static const Words names = {"auto", "cpu", "model", "opencl", "opencl:N"};
  constexpr std::string_view kNumbered = "opencl:";
  std::string device = lowercase(text);
  // Besides a number, the name that `--json` shows can follow the colon.
  if (device.starts_with(kNumbered) && device.size() > kNumbered.size())
    return cat(kNumbered, text.substr(kNumbered.size()));
  if (!std::ranges::count(names, device))
    throw InputError(unknownWord("device", text, names));
  return device;
}

std::string parseStrategy(const std::string &text) {
  if (!std::ranges::count(strategyNames(), lowercase(text)))
    throw InputError(unknownWord("strategy", text, strategyNames()));
  return lowercase(text);
}

static void readSetting(Run &run, const Yaml &entry,
                        const std::filesystem::path &folder) {
  static const Words keys = {"problems", "target", "device",
                             "strategy", "budget", "cache",
                             "seed",     "space",  "db"};
  const std::string &key = entry.key();
  if (!std::ranges::count(keys, key))
    entry.fail(unknownWord("key", key, keys));
  if (key == "budget") {
    run.budget = readBudget(entry);
    return;
  }
  if (key == "seed") {
    run.seed = entry.integer(0);
    return;
  }
  std::string text = entry.text();
  entry.blaming([&] {
    if (key == "target")
      run.target = loadTarget(isPath(text) ? (folder / text).string() : text);
    else if (key == "device")
      run.device = parseDevice(text);
    else if (key == "strategy")
      run.strategy = parseStrategy(text);
    else if (key == "cache")
      run.cache = parseCacheMode(text);
    else
      run.db = text;
  });
}

Run loadRunFile(const std::string &path) {
  Yaml file = Yaml::loadFile(path);
  Run run;
  std::optional<Yaml> problems;
  std::optional<Yaml> space;
  for (const Yaml &entry : file.entries()) {
    if (entry.key() == "problems")
      problems.emplace(entry);
    else if (entry.key() == "space")
      space.emplace(entry);
    else
      readSetting(run, entry, std::filesystem::path(path).parent_path());
  }
  if (!problems)
    file.fail("a run file needs 'problems', a list such as "
              "[{kernel: matmul, m: 512, n: 512, k: 512}]");
  run.jobs = readJobs(*problems, space);
  return run;
}

std::vector<Job> parseProblems(const std::string &text) {
  return readJobs(Yaml::loadText(text, "--problem"), std::nullopt);
}

void narrowJobs(std::vector<Job> &jobs, const std::string &text) {
  Yaml space = Yaml::loadText(text, "--space");
  for (Job &job : jobs)
    narrow(job, space);
}

Config parseConfig(const std::string &text) {
  Config config;
  for (const Yaml &entry : Yaml::loadText(text, "--config").entries())
    config[entry.key()] = entry.integer();
  return config;
}

} // namespace xetune
