#include "space/Kernel.h"

#include "space/Counted.h"
#include "space/Error.h"
#include "space/Strides.h"
#include "space/Text.h"

#include <algorithm>

namespace xetune {

size_t PointHash::operator()(const Point &point) const {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char *>(point.data()), sizeof(Point)});
}

double Kernel::arithmeticBoundUs(const Point &) const {
  return operations() * 1e6 / target.peakOps(byteSize(tensors().front().type));
}

double Kernel::bytesRead() const {
  double bytes = 0;
  for (const Tensor &tensor : tensors())
    bytes +=
        tensor.access == Access::Write ? 0 : double(bytesOfElements(tensor));
  return bytes;
}

Estimate Kernel::estimate(const Point &point,
                          const std::optional<BinaryInfo> &binary) const {
  if (binary && binary->isRewritten && !binary->counts.empty())
    return estimateCounted(*binary, target);
  return estimate(point, binary ? &*binary : nullptr);
}

bool Kernel::hasRulesOnDemand() const {
  return std::ranges::any_of(rules, &Rule::isOnDemand);
}

size_t Kernel::knobIndex(const std::string &name) const {
  auto found = std::ranges::find(knobs, name, &Knob::name);
  if (found != knobs.end())
    return found - knobs.begin();
  Strings names;
  for (const Knob &knob : knobs)
    names.push_back(knob.name);
  throw InputError(unknownName(problem.kernel + " knob", name, names), name);
}

Point Kernel::toPoint(const Config &config) const {
  Point point{};
  std::fill_n(point.begin(), knobs.size(), kUnset);
  for (const auto &[name, value] : config) {
    if (value <= kUnset || value > INT32_MAX)
      throw InputError(cat("'", name, "' is out of range: ", value), name);
    point[knobIndex(name)] = int32_t(value);
  }
  return point;
}

Config Kernel::toConfig(const Point &point) const {
  Config config;
  for (size_t i = 0; i < knobs.size(); ++i)
    if (point[i] != kUnset)
      config[knobs[i].name] = point[i];
  return config;
}

KnobSet Kernel::unsetKnobs(const Point &point) const {
  KnobSet unset = 0;
  for (size_t i = 0; i < knobs.size(); ++i)
    if (point[i] == kUnset)
      unset |= knobSet(i);
  return unset;
}

/// The knobs that are unset or out of range, which nothing may compute with.
static KnobSet unusableKnobs(const std::vector<Knob> &knobs,
                             const Point &point) {
  KnobSet unusable = 0;
  for (size_t i = 0; i < knobs.size(); ++i)
    if (point[i] < knobs[i].min || point[i] > knobs[i].max)
      unusable |= knobSet(i);
  return unusable;
}

Point Kernel::withNeutrals(Point point) const {
  for (size_t i = 0; i < knobs.size(); ++i)
    if (point[i] == kUnset && knobs[i].neutral)
      point[i] = knobs[i].neutral(point);
  return point;
}

std::vector<Violation> Kernel::violations(const Point &point) const {
  std::vector<Violation> broken;
  KnobSet unusable = unusableKnobs(knobs, point);
  for (size_t i = 0; i < knobs.size(); ++i)
    if (point[i] != kUnset && unusable & knobSet(i))
      broken.push_back({"range",
                        cat(knobs[i].name, " is ", point[i], ", outside ",
                            knobs[i].min, " to ", knobs[i].max),
                        Rule::Limit});
  std::string why;
  for (const Rule &rule : rules)
    if (!(rule.reads & unusable) && !rule.holds(point, &why))
      broken.push_back({rule.name, why, rule.basis});
  return broken;
}

std::optional<Point> Kernel::legalPoint(const Config &config) const {
  Point point;
  try {
    point = withNeutrals(toPoint(config));
  } catch (const InputError &) {
    return std::nullopt; // It was stored by a release with other knobs.
  }
  if (unsetKnobs(point) || !violations(point).empty())
    return std::nullopt;
  return point;
}

} // namespace xetune
