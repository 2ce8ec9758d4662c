#include "tuner/history/Winners.h"
#include "space/Ranges.h"

#include <algorithm>

namespace xetune {
namespace {

/// The best is first.
enum class Fit { Shipped, Own, SameKind, Estimated, Unrelated };

} // namespace

Series withoutPin(Series series) {
  series.problem = unpinned(series.problem);
  return series;
}

std::optional<Winner> legalWinner(Database &database, const Lookup &lookup,
                                  const Kernel *kernel, const Series &series) {
  std::optional<Standing> stored = database.winner(series);
  if (!stored)
    return std::nullopt;
  Winner winner{.series = series,
                .config = stored->trial.config,
                .timeUs = stored->timeUs};
  if (!kernel)
    return winner;
  try {
    Answer answer =
        lookup.find(*kernel, {.device = series.device, .cache = series.cache});
    if (answer.trial && answer.trial->series == series &&
        answer.source != Answer::Nearest)
      return answer.trial;
  } catch (const InputError &) {
    return std::nullopt; // No config at all is legal.
  }
  // A GPU that a driver has renamed has two series, and lookup answers from
  // one.
  return kernel->legalPoint(winner.config) ? std::optional(winner)
                                           : std::nullopt;
}

static Fit fitOf(const DeviceId &tunedOn, const DeviceId &device) {
  if (device.isEstimate() && tunedOn.isTarget())
    return Fit::Shipped;
  if (tunedOn == device)
    return Fit::Own;
  if (tunedOn.kind == device.kind)
    return Fit::SameKind;
  if (device.isTarget() && tunedOn.isEstimate())
    return Fit::Estimated;
  return Fit::Unrelated;
}

std::vector<StoredWinner>
winnersFor(const std::vector<StoredWinner> &stored,
           const std::function<DeviceId(const Series &)> &deviceFor) {
  std::map<Series, std::pair<Fit, const StoredWinner *>> best;
  bool anyRelated = false;
  for (const StoredWinner &winner : stored) {
    Series timed = winner.series;
    timed.device = deviceFor(winner.series);
    Fit fit = fitOf(winner.series.device, timed.device);
    anyRelated = anyRelated || fit != Fit::Unrelated;
    if (!best.contains(timed) || fit < best[timed].first)
      best[timed] = {fit, &winner};
  }
  std::vector<StoredWinner> chosen;
  for (const auto &[series, choice] : best)
    if (choice.first != Fit::Unrelated || !anyRelated)
      chosen.emplace_back(*choice.second).series = series;
  return chosen;
}

} // namespace xetune
