#include "tuner/reports/dashboard/Search.h"

#include "db/history/Statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace xetune {

namespace {
/// A knob's value in each trial.
using Column = std::vector<std::optional<int64_t>>;

/// A one-way analysis of variance.
struct Fit {
  std::vector<double> residuals;
  /// The degrees of freedom that it uses up.
  double degrees = 0;
  double explained = 0, pValue = 1;
};
} // namespace

static double sumOfSquares(const std::vector<double> &values) {
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

/// `values` have a mean of 0, and `degrees` degrees of freedom.
static Fit fitKnob(const Column &column, const std::vector<double> &values,
                   double degrees) {
  std::map<std::optional<int64_t>, std::pair<double, double>> groups;
  for (size_t i = 0; i < values.size(); ++i) {
    auto &[sum, count] = groups[column[i]];
    sum += values[i];
    ++count;
  }
  Fit fit{.residuals = values, .degrees = double(groups.size() - 1)};
  for (size_t i = 0; i < values.size(); ++i) {
    auto [sum, count] = groups[column[i]];
    fit.residuals[i] -= sum / count;
  }
  double left = sumOfSquares(fit.residuals);
  double gain = sumOfSquares(values) - left;
  double degreesLeft = degrees - fit.degrees;
  if (degreesLeft <= 0 || gain <= 0)
    return fit;
  // Less what chance gives, or a knob would score by merely having many values.
  fit.explained = std::max(0.0, gain - fit.degrees * left / degreesLeft);
  fit.pValue = stats::fTestPValue(gain / fit.degrees / (left / degreesLeft),
                                  fit.degrees, degreesLeft);
  return fit;
}

static std::map<std::string, Column>
varyingKnobs(const std::vector<const Trial *> &trials) {
  std::map<std::string, Column> columns;
  for (size_t i = 0; i < trials.size(); ++i)
    for (const auto &[knob, value] : trials[i]->config)
      columns.try_emplace(knob, trials.size()).first->second[i] = value;
  std::erase_if(columns, [](const auto &entry) {
    std::set values(entry.second.begin(), entry.second.end());
    values.erase(std::nullopt);
    return values.size() < 2;
  });
  return columns;
}

/// Takes the knobs that explain something out of `columns`.
static std::vector<KnobEffect>
selectForward(std::map<std::string, Column> &columns,
              std::vector<double> residuals) {
  constexpr double kSignificance = 0.05, kLeastShare = 0.005, kAlike = 0.9;
  double centre = stats::mean(residuals);
  for (double &value : residuals)
    value -= centre;
  double total = sumOfSquares(residuals);
  auto degrees = double(residuals.size() - 1);
  double significance = kSignificance / double(columns.size());

  std::vector<KnobEffect> effects;
  // Equal times leave only rounding errors to explain.
  while (!columns.empty() && total > 1e-12) {
    std::map<std::string, Fit> fits;
    for (const auto &[knob, column] : columns)
      fits[knob] = fitKnob(column, residuals, degrees);
    const auto &[chosen, best] =
        *std::ranges::max_element(fits, {}, [&](const auto &entry) {
          const Fit &fit = entry.second;
          return fit.pValue <= significance ? fit.explained : 0;
        });
    if (best.pValue > significance || best.explained < kLeastShare * total)
      break;
    KnobEffect effect{.knob = chosen, .share = best.explained / total};
    degrees -= best.degrees;
    columns.erase(chosen);
    for (const auto &[knob, column] : columns)
      if (fits[knob].explained -
              fitKnob(column, best.residuals, degrees).explained >=
          kAlike * best.explained)
        effect.confounded.push_back(knob);
    residuals = best.residuals;
    effects.push_back(std::move(effect));
  }
  return effects;
}

std::vector<KnobEffect> knobEffects(const std::vector<Trial> &trials) {
  std::vector<const Trial *> passed;
  std::vector<double> logs;
  for (const Trial &trial : trials)
    if (trial.status == Status::Ok && trial.timeUs > 0) {
      passed.push_back(&trial);
      logs.push_back(std::log(*trial.timeUs));
    }
  std::map<std::string, Column> columns = varyingKnobs(passed);
  std::vector<KnobEffect> effects;
  if (passed.size() >= kFewestTrialsForEffects)
    effects = selectForward(columns, std::move(logs));
  for (const auto &[knob, column] : columns)
    effects.push_back({.knob = knob});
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
      groups.push_back({.status = trial.status, .example = line, .count = 0});
    ++groups[entry->second].count;
  }
  std::ranges::stable_sort(groups, std::greater(), &FailureGroup::count);
  return groups;
}

} // namespace xetune
