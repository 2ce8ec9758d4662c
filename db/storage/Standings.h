// Derives the winner of a series from its records, whatever order they came in.
#pragma once

#include "db/storage/Records.h"

namespace xetune {

struct Standing {
  Trial trial;
  /// From the newest comparison that the config took part in, else the trial's.
  double timeUs;
};

/// The newest trial of each config, given trials in the order of `recorded`.
std::vector<Trial> newestPerConfig(std::vector<Trial> trials);

/// The configs whose newest trial passed and was verified: the winner, then the
/// others from the fastest down. Both lists are in the order of `recorded`.
///
/// Until there is a comparison, the fastest trial wins. From then on the
/// incumbent loses only to a config that beats it in a comparison, or by
/// failing a trial.
std::vector<Standing> standings(std::vector<Trial> trials,
                                const std::vector<Comparison> &comparisons);

} // namespace xetune
