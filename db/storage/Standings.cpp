#include "db/storage/Standings.h"

#include <algorithm>
#include <utility>

namespace xetune {

std::vector<Trial> newestPerConfig(std::vector<Trial> trials) {
  std::map<Config, size_t> newest;
  for (size_t i = 0; i < trials.size(); ++i)
    newest[trials[i].config] = i;
  std::vector<Trial> kept;
  for (size_t i = 0; i < trials.size(); ++i)
    if (newest[trials[i].config] == i)
      kept.push_back(std::move(trials[i]));
  return kept;
}

std::vector<Standing> standings(std::vector<Trial> trials,
                                const std::vector<Comparison> &comparisons) {
  std::vector<Standing> all;
  for (Trial &trial : newestPerConfig(std::move(trials))) {
    std::optional<double> time = trial.timeUs;
    if (trial.status == Status::Ok && !trial.verification.empty() && time)
      all.push_back({std::move(trial), *time});
  }
  auto find = [&](const Config &config) {
    return std::ranges::find_if(
        all, [&](const Standing &s) { return s.trial.config == config; });
  };

  std::optional<Config> incumbent;
  for (const Comparison &comparison : comparisons) {
    bool open =
        !incumbent || std::ranges::count(comparison.entrants, *incumbent,
                                         &Comparison::Entrant::config);
    for (const Comparison::Entrant &entrant : comparison.entrants) {
      auto standing = find(entrant.config);
      if (standing == all.end())
        continue;
      if (comparison.recorded >= standing->trial.recorded)
        standing->timeUs = entrant.timeUs;
      if (std::exchange(open, false))
        incumbent = entrant.config;
    }
  }
  std::ranges::stable_sort(all, {}, [&](const Standing &s) {
    return std::pair(s.trial.config != incumbent, s.timeUs);
  });
  return all;
}

} // namespace xetune
