// Seeded histories, for the tests and benchmarks of regression detection.
#pragma once

#include "db/history/Regression.h"
#include "space/Text.h"

#include <cmath>
#include <random>

namespace xetune {

/// Tracks of one GPU, whose times scatter between runs and within them.
class Histories {
public:
  Histories(size_t count, double noise, uint64_t seed)
      : tracks(count), noise(count, noise), random(seed) {
    for (size_t i = 0; i < count; ++i)
      tracks[i].series = {{"matmul", {{"m", int64_t(i + 1)}}},
                          "b580",
                          {DeviceId::Gpu, "opencl:GPU", "0xE20B"}};
  }

  /// Times one track under the current label, at `factor` times its usual time.
  void time(size_t track, double factor = 1) {
    constexpr size_t kSamples = 11;
    constexpr double kSampleNoise = 0.01;
    double timeUs = 100 * double(track + 1) * factor * draw(noise[track]);
    HistoryEntry entry{.label = label()};
    for (size_t i = 0; i < kSamples; ++i)
      entry.trial.samplesUs.push_back(timeUs * draw(kSampleNoise));
    tracks[track].runs.push_back(toRun(entry));
  }

  /// Times every track under a new label, at the factor given for its index.
  void addLabel(const std::function<double(size_t)> &factorOf) {
    ++labels;
    for (size_t i = 0; i < tracks.size(); ++i)
      time(i, factorOf(i));
  }

  /// The same, with the first `slowed` at `factor`.
  void addLabel(size_t slowed = 0, double factor = 1) {
    addLabel([&](size_t i) { return i < slowed ? factor : 1; });
  }

  void addLabels(size_t count) {
    while (count-- > 0)
      addLabel();
  }

  std::string label() const { return cat("run-", labels); }
  std::vector<Finding> findings() const { return assess(tracks, {}); }

  std::vector<Track> tracks;
  /// Between the runs of each track.
  std::vector<double> noise;

private:
  double draw(double deviation) { return std::exp(deviation * normal(random)); }

  size_t labels = 0;
  std::mt19937_64 random;
  std::normal_distribution<double> normal;
};

} // namespace xetune
