#include "tuner/input/Problems.h"

#include "space/Family.h"
#include "space/Text.h"

namespace xetune {

constexpr size_t kMaxKnobValues = 256;

void narrow(Job &job, const Yaml &space) {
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

static Shape readNumbers(const Yaml &list) {
  Shape numbers;
  for (const Yaml &item : list.items())
    numbers.push_back(item.integer());
  return numbers;
}

static Value readValue(const Key &key, const Yaml &entry) {
  switch (key.kind) {
  case Key::Flag:
    return entry.flag();
  case Key::Type:
  case Key::Word:
    return entry.text();
  case Key::WordList: {
    Words words;
    for (const Yaml &item : entry.items())
      words.push_back(item.text());
    return words;
  }
  case Key::AxisList:
  case Key::SizeList:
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
  return entry.integer(1, kMaxSize);
}

/// One value for each problem that the key expands to.
static std::vector<Value> readValues(const Key &key, const Yaml &entry) {
  if (key.kind != Key::Size)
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

std::vector<Job> readJobs(const Yaml &list, const std::optional<Yaml> &space) {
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

} // namespace xetune
