// Spends timing samples where they can change the winner.
#pragma once

#include <functional>
#include <optional>
#include <vector>

namespace xetune {

/// Times one config `count` more times, in microseconds.
using Sampler = std::function<std::vector<double>(size_t count)>;

/// Samples a new candidate, and stops early if it is clearly slower than
/// `leader`, the best median so far, or if its samples agree. It takes at
/// most 12.
std::vector<double> screen(const Sampler &sample, std::optional<double> leader);

/// How many of the candidates, given their medians from the fastest down, go to
/// the finals.
size_t finalistCount(const std::vector<double> &medians);

struct Finals {
  /// The new samples of each finalist.
  std::vector<std::vector<double>> samples;
  size_t winner;
};

/// Times the finalists in turn, so that drift touches all alike. The
/// `incumbent`, a stored winner, keeps its place unless it is clearly beaten.
/// Those that cannot win drop out, so quiet timings take 9 samples each, and
/// noisy ones at most 750 or a minute in all.
Finals runFinals(const std::vector<Sampler> &finalists,
                 std::optional<size_t> incumbent);

} // namespace xetune
