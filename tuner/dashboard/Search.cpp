#include "tuner/dashboard/Search.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace xetune {
namespace {

struct Moments {
  double count = 0, mean = 0, squares = 0;

  void add(double value) {
    double offset = value - mean;
    mean += offset / ++count;
    squares += offset * (value - mean);
  }
};

} // namespace

/// The adjusted R² of a one-way analysis of variance. Unadjusted, a knob would
/// score by merely having many values.
static double explainedShare(const Moments &all,
                             const std::map<int64_t, Moments> &byValue) {
  double left = 0;
  for (const Moments &group : std::views::values(byValue))
    left += group.squares;
  double degrees = all.count - double(byValue.size());
  if (degrees <= 0 || all.squares <= 0)
    return 0;
  return std::max(0.0, 1 - left / degrees / (all.squares / (all.count - 1)));
}

std::vector<KnobEffect> knobEffects(const std::vector<Trial> &trials) {
  std::map<std::string, std::pair<Moments, std::map<int64_t, Moments>>> knobs;
  for (const Trial &trial : trials) {
    double timeUs = trial.timeUs.value_or(0);
    if (trial.status != Status::Ok || timeUs <= 0)
      continue;
    for (const auto &[knob, value] : trial.config) {
      auto &[all, byValue] = knobs[knob];
      all.add(std::log(timeUs));
      byValue[value].add(std::log(timeUs));
    }
  }
  std::vector<KnobEffect> effects;
  for (const auto &[knob, moments] : knobs)
    if (moments.second.size() > 1)
      effects.push_back({knob, explainedShare(moments.first, moments.second)});
  std::ranges::stable_sort(effects, std::greater(), &KnobEffect::share);
  return effects;
}

std::vector<FailureGroup> groupFailures(const std::vector<Trial> &trials) {
  std::vector<FailureGroup> groups;
  std::map<std::pair<Status, std::string>, size_t> indices;
  for (const Trial &trial : trials) {
    if (trial.status == Status::Ok)
      continue;
    std::string line = trial.reason.substr(0, trial.reason.find('\n'));
    std::string words = line;
    std::erase_if(words, [](char c) {
      return (c >= '0' && c <= '9') || c == '-' || c == '.';
    });
    auto [entry, isNew] =
        indices.try_emplace({trial.status, words}, groups.size());
    if (isNew)
      groups.push_back({trial.status, line, 0});
    ++groups[entry->second].count;
  }
  std::ranges::stable_sort(groups, std::greater(), &FailureGroup::count);
  return groups;
}

} // namespace xetune
