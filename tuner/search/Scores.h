// Turns times into the values that a surrogate model learns.
#pragma once

#include "space/Ranking.h"

#include <Eigen/Core>

#include <span>

namespace xetune {

/// Configs and their scores, best first.
struct Scored {
  std::vector<Point> points;
  Eigen::VectorXf scores;
};

/// Scores are ranks, scaled to mean 0 and spread 1; higher is faster. Times
/// themselves would let a few very slow configs decide the fit. A failed trial
/// has an infinite cost. Of more than `most` trials it keeps the best, the
/// last, and an even sample of the others.
Scored scoreTrials(std::span<const Ranked> trials, size_t most);

} // namespace xetune
