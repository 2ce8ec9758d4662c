#include "space/custom/Custom.h"

#include "space/Error.h"
#include "space/Knobs.h"
#include "space/Rules.h"

#include <charconv>
#include <cmath>

namespace xetune {

template <typename T>
static std::map<std::string, T> entriesOf(const Problem &problem,
                                          const std::string &prefix) {
  std::map<std::string, T> entries;
  for (const auto &[key, value] : problem.keys)
    if (key.starts_with(prefix) && std::holds_alternative<T>(value))
      entries[key.substr(prefix.size())] = std::get<T>(value);
  return entries;
}

static std::optional<double> toleranceOf(const Problem &problem) {
  std::string key = "reference.tolerance";
  if (!problem.keys.contains(key))
    return std::nullopt;
  auto text = problem.get<std::string>(key);
  double value = -1;
  const char *last = text.data() + text.size();
  if (std::from_chars(text.data(), last, value).ptr != last ||
      !(value >= 0 && value < 1))
    throw InputError("'tolerance' must be at least 0 and below 1, as in 1e-3",
                     key);
  return value;
}

/// A source is written to a folder under its name, and an imported problem may
/// give any path for that.
static std::string fileName(const Problem &problem, const std::string &key) {
  auto path = problem.get<std::string>(key);
  return path.substr(path.rfind('/') + 1);
}

CustomSpec::CustomSpec(const Problem &problem)
    : file(fileName(problem, "file")), text(problem.get<std::string>("text")),
      entry(problem.get<std::string>("entry")),
      scheduleFile(fileName(problem, "schedule.file")),
      scheduleText(problem.get<std::string>("schedule.text")),
      knobs(entriesOf<Shape>(problem, "knobs.")),
      sizes(entriesOf<int64_t>(problem, "sizes.")),
      arguments(entriesOf<std::string>(problem, "arguments.")),
      shapes(entriesOf<Strings>(problem, "arguments.")),
      constraints(problem.get<Strings>("constraints")),
      grid(problem.get<Strings>("launch.grid")),
      block(problem.get<Strings>("launch.block")),
      operations(problem.get<std::string>("operations")),
      reference{.function = problem.get<std::string>("reference.function"),
                .file = problem.get<std::string>("reference.file"),
                .text = problem.get<std::string>("reference.text"),
                .baseline = entriesOf<int64_t>(problem, "reference.config."),
                .inputs = entriesOf<std::string>(problem, "reference.inputs."),
                .outputs =
                    entriesOf<std::string>(problem, "reference.outputs."),
                .output = problem.get<std::string>("reference.output"),
                .tolerance = toleranceOf(problem)} {
  for (std::string entry; problem.keys.contains(
           (entry = cat("signature.", signature.size(), ".")) + "name");) {
    auto name = problem.get<std::string>(entry + "name");
    signature.push_back({name, problem.get<std::string>(entry + "role"),
                         problem.get<std::string>(entry + "dtype")});
    if (auto shape = problem.get<Strings>(entry + "shape"); !shape.empty())
      shapes[name] = shape;
    if (auto value = problem.get(entry + "value", name); value != name)
      arguments[name] = value;
  }
}

CustomKernel::CustomKernel(const Problem &problem, const Target &target)
    : Kernel(problem, target), spec(problem) {
  // Without the source there is no telling which values are legal.
  auto unknown = [this](const Point &, Reach) -> std::vector<int32_t> {
    needsSource();
  };
  knobs.push_back(registerModeKnob(this->target.architecture, 0, 0, unknown));
  for (const auto &[name, values] : spec.knobs)
    if (name != "grf")
      knobs.push_back(
          {.name = name, .min = 0, .max = kMaxSize, .values = unknown});
  rules.push_back(registerModeRule(this->target.architecture, kGrf));
}

std::string CustomKernel::summary(const Point &point) const {
  Strings parts;
  for (const auto &[name, values] : spec.knobs)
    if (values.size() > 1)
      parts.push_back(cat(name, "=", point[knobIndex(name)]));
  return join(parts, " ");
}

void CustomKernel::needsSource() const {
  throw InputError(
      cat("no result is stored for this version of ", spec.file,
          " at these sizes, and a custom kernel has no default here; run "
          "'xetune tune' on it"));
}

} // namespace xetune
