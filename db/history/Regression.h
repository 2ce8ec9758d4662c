// Judges the last label of each track against the runs before it.
// docs/regressions.md gives the reasoning.
#pragma once

#include "db/history/Noise.h"

namespace xetune {

struct Policy {
  /// The smallest relative change that matters.
  double minChange = 0.03;
  /// The probability of any false alarm, over all tracks, were the noise known.
  /// It is estimated, so this leaves room below the 5% that is promised.
  double familywiseErrorRate = 0.04;
};

/// The worst is first.
enum class Verdict { Broken, Regressed, Improved, New, Unchanged };

std::string toString(Verdict verdict);

struct Finding {
  /// `Code` is machine code that got worse by more than its estimate shows.
  enum Kind { None, Step, Drift, Code };
  Verdict verdict = Verdict::New;
  Kind kind = None;
  /// Of the last label, and of what it is compared with.
  std::optional<double> timeUs, baselineUs;
  /// Indices of runs: the first that shows the change, and the one to compare
  /// the last run with in order to explain it.
  std::optional<size_t> since, before;
  /// Unchanged, but slow enough that timing it again may prove a regression.
  bool suspect = false;
  /// Whether the last label is itself the start of the baseline.
  bool accepted = false;
  /// See `currentTracks`.
  bool current = true;
  Noise noise;

  std::optional<double> change() const;
  bool alarms() const { return verdict <= Verdict::Regressed; }
  bool needsConfirming() const {
    return !noise.exact && (suspect || verdict == Verdict::Regressed);
  }
};

/// How many more runs a confirmation takes.
constexpr size_t kConfirmingRuns = 2;

std::string toString(Finding::Kind kind);

/// One finding for each track. The current tracks share the error rate.
std::vector<Finding> assess(const std::vector<Track> &tracks,
                            const Policy &policy);

/// The whole track as flat stretches, for a picture. Positions are those of its
/// runs, and means are in microseconds.
std::vector<Segment> segmentsOf(const Track &track, const Finding &finding);

} // namespace xetune
