#include "tuner/input/Problems.h"

#include "space/Family.h"
#include "space/PerAxis.h"
#include "space/Ranges.h"
#include "space/Strides.h"
#include "space/Text.h"
#include "tuner/input/CustomProblem.h"

#include <set>

namespace xetune {

constexpr size_t kMaxKnobValues = 256;

namespace {

/// Applies a `space` to jobs. Each takes the knobs that it has, so that one
/// `space` serves a run of several families.
class Narrower {
public:
  explicit Narrower(const Yaml &space) : knobs(space.entries()) {}

  void apply(Job &job) {
    if (knobs.empty())
      return;
    auto kernel = bindUnread(job.problem);
    for (const Yaml &knob : knobs) {
      if (!std::ranges::count(kernel->knobs, knob.key(), &Knob::name))
        continue;
      taken.insert(knob.key());
      Shape &values = job.space[knob.key()] = {};
      for (const Yaml &value : knob.items())
        values.push_back(value.integer(-INT32_MAX, INT32_MAX));
      if (values.empty() || values.size() > kMaxKnobValues)
        knob.fail(cat("'", knob.key(), "' needs from 1 to ", kMaxKnobValues,
                      " values"));
    }
  }

  /// Refuses a knob that no job took, and suggests one of `example`'s.
  void checkAllTaken(const Job &example) const {
    for (const Yaml &knob : knobs)
      if (!taken.contains(knob.key()))
        knob.blaming(
            [&] { return bindUnread(example.problem)->knobIndex(knob.key()); });
  }

private:
  std::vector<Yaml> knobs;
  std::set<std::string> taken;
};

} // namespace

void narrow(std::span<Job> jobs, const Yaml &space) {
  Narrower narrower(space);
  for (Job &job : jobs)
    narrower.apply(job);
  narrower.checkAllTaken(jobs.front());
}

Strings readStrings(const Yaml &list) {
  Strings words;
  for (const Yaml &item : list.items())
    words.push_back(item.text());
  return words;
}

Shape readNumbers(const Yaml &list) {
  Shape numbers;
  for (const Yaml &item : list.items())
    numbers.push_back(item.integer());
  return numbers;
}

static bool isRange(const Yaml &value) {
  return !value.isList() && !value.isMap() &&
         value.text().find("..") != std::string::npos;
}

static Value readValue(const Key &key, const Yaml &entry) {
  if (isPerAxis(key) && entry.isList())
    return readNumbers(entry);
  switch (key.kind) {
  case Key::Count:
    return entry.integer(0, kMaxSize);
  case Key::Flag:
    return entry.flag();
  case Key::Real:
  case Key::Type:
  case Key::Word:
    return entry.text();
  case Key::WordList:
    return readStrings(entry);
  case Key::SizeList:
    if (std::ranges::any_of(entry.items(), isRange))
      return readStrings(entry);
    [[fallthrough]];
  case Key::AxisList:
    return readNumbers(entry);
  case Key::ShapeList: {
    Shapes shapes;
    for (const Yaml &item : entry.items()) {
      if (!item.isList())
        item.fail(cat("'", key.name,
                      "' must be a list of shapes, such as [[2, 4], [3, 4]]"));
      shapes.push_back(readNumbers(item));
    }
    return shapes;
  }
  case Key::Axis:
    return entry.integer();
  case Key::Size:
  case Key::SizeTable:
  case Key::Free:
    break;
  }
  if (isRange(entry))
    return entry.text();
  return entry.integer(1, kMaxSize);
}

/// One value for each problem that the key expands to.
static std::vector<Value> readValues(const Key &key, const Yaml &entry) {
  // A list with a number for each axis is one value.
  bool expands = isPerAxis(key)
                     ? entry.items().size() != key.choices.size() ||
                           std::ranges::any_of(entry.items(), &Yaml::isList)
                     : key.kind == Key::Size || key.kind == Key::SizeTable;
  if (!expands)
    return {readValue(key, entry)};
  std::vector<Value> sizes;
  for (const Yaml &item : entry.items())
    sizes.push_back(readValue(key, item));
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

/// Replaces each problem by a copy for each of the entry's values. The run has
/// `earlier` problems already.
static void expand(std::vector<Problem> &problems, const Key &key,
                   const Yaml &entry, size_t earlier) {
  std::vector<Value> values = readValues(key, entry);
  if (earlier + problems.size() * values.size() > kMaxProblems)
    entry.fail(cat("more than ", kMaxProblems, " problems; split the run"));
  std::string name =
      key.kind == Key::SizeTable ? cat(key.name, ".", entry.key()) : key.name;
  std::vector<Problem> expanded;
  for (const Problem &problem : problems)
    for (const Value &value : values)
      expanded.emplace_back(problem).keys[name] = value;
  problems = std::move(expanded);
}

static std::vector<SizeWeight> readSizeWeights(const Yaml &weights,
                                               const Problem &problem) {
  constexpr size_t kMost = 1000;
  if (problem.ranges.empty())
    weights.fail(
        "'size_weights' is for a problem with a range, such as m: 1..8192");
  const Range &range = problem.ranges.at(dispatchSize(problem));
  std::vector<SizeWeight> all;
  for (const Yaml &entry : weights.entries()) {
    auto [from, to] = entry.blaming(
        [&] { return parseSizeOrRange(entry.key(), "size_weights"); });
    if (from < range.low || to > range.high)
      entry.fail(cat(entry.key(), " is outside the range, ", toString(range)));
    all.push_back({.from = from, .to = to, .weight = entry.positiveNumber()});
  }
  if (all.size() > kMost)
    weights.fail(
        cat("more than ", kMost, " weights; give some to ranges of sizes"));
  return all;
}

static void addJobs(std::vector<Job> &jobs, const Yaml &spec,
                    std::optional<Narrower> &runSpace, Sources sources) {
  const Family &family = familyOf(spec);
  bool isCustom = family.name == "custom";
  Strings known = {"kernel",       "name",      "space",        "weight",
                   "size_weights", "onednn_us", "onednn_clock", kPinKey};
  for (const Key &key : family.keys)
    known.push_back(key.name);

  std::vector<Problem> problems = {{.kernel = family.name}};
  Problem common;
  std::optional<Yaml> ownSpace;
  std::optional<Yaml> sizeWeights;
  Job job;
  for (const Yaml &entry : spec.entries()) {
    if (!std::ranges::count(known, entry.key()))
      entry.fail(unknownName("problem key", entry.key(), known));
    if (entry.key() == "space") {
      ownSpace.emplace(entry);
    } else if (entry.key() == "name") {
      job.names = readStrings(entry);
    } else if (entry.key() == "size_weights") {
      sizeWeights.emplace(entry);
    } else if (entry.key() == kPinKey) {
      for (const Yaml &size : entry.entries())
        expand(problems, {.name = kPinKey, .kind = Key::SizeTable}, size,
               jobs.size());
    } else if (entry.key() == kStridesKey) {
      for (const Yaml &tensor : entry.entries())
        common.keys[stridesKey(tensor.key())] = readNumbers(tensor);
    } else if (entry.key() == "onednn_us") {
      job.oneDnnUs = entry.positiveNumber();
    } else if (entry.key() == "onednn_clock") {
      if (entry.text() != "host" && entry.text() != "device")
        entry.fail(unknownName("clock", entry.text(), {"host", "device"}));
      job.isOneDnnHostTime = entry.text() == "host";
    } else if (entry.key() == "weight") {
      job.weight = entry.positiveNumber();
    } else if (entry.key() != "kernel") {
      const Key &key = family.key(entry.key());
      if (key.kind == Key::Free)
        readCustomKey(entry, entry.key(), common);
      else if (key.kind == Key::SizeTable)
        for (const Yaml &size : entry.entries())
          expand(problems, key, size, jobs.size());
      else
        expand(problems, key, entry, jobs.size());
    }
  }

  if (isCustom)
    readCustomFiles(spec, common);
  for (Problem &problem : problems) {
    problem.keys.insert(common.keys.begin(), common.keys.end());
    job.problem = isCustom ? checkedCustom(spec, problem, sources)
                           : spec.blaming([&] { return canonical(problem); });
    if (sizeWeights)
      job.sizeWeights = readSizeWeights(*sizeWeights, job.problem);
    // The problems of one entry differ only in sizes, so they share their
    // knobs.
    if (&problem == problems.data() && runSpace)
      runSpace->apply(job);
    if (&problem == problems.data() && ownSpace)
      narrow({&job, 1}, *ownSpace);
    jobs.push_back(job);
  }
}

/// The sizes of one range are one problem to a bundle, and may share a name.
static void claimNames(std::map<std::string, Problem> &named, const Job &job,
                       const Yaml &spec) {
  for (const std::string &name : job.names) {
    Problem problem = unpinned(job.problem);
    if (const Problem &owner = named.try_emplace(name, problem).first->second;
        owner != problem)
      spec.fail(cat("two problems are named '", plainLine(name),
                    "': ", describe(owner), " and ", describe(problem),
                    "; give each a name of its own"));
  }
}

std::vector<Job> readJobs(const Yaml &list, const std::optional<Yaml> &space,
                          Sources sources) {
  std::vector<Job> all;
  std::optional<Narrower> runSpace(space);
  std::map<std::string, Problem> named;
  for (const Yaml &spec : list.items()) {
    size_t earlier = all.size();
    addJobs(all, spec, runSpace, sources);
    for (const Job &job : std::span(all).subspan(earlier))
      claimNames(named, job, spec);
  }
  if (all.empty())
    list.fail("the list of problems is empty");
  if (runSpace)
    runSpace->checkAllTaken(all.front());
  std::vector<Job> distinct;
  std::map<std::pair<Problem, Narrowing>, size_t> positions;
  for (Job &job : all) {
    auto [found, isNew] =
        positions.try_emplace({job.problem, job.space}, distinct.size());
    if (isNew) {
      distinct.push_back(std::move(job));
      continue;
    }
    Job &first = distinct[found->second];
    first.weight += job.weight;
    first.isOneDnnHostTime |= job.oneDnnUs && job.isOneDnnHostTime;
    if (first.oneDnnUs && job.oneDnnUs)
      *first.oneDnnUs +=
          (*job.oneDnnUs - *first.oneDnnUs) * job.weight / first.weight;
    for (const std::string &name : job.names)
      if (!std::ranges::count(first.names, name))
        first.names.push_back(name);
    std::ranges::copy(job.sizeWeights, std::back_inserter(first.sizeWeights));
  }
  return distinct;
}

} // namespace xetune
