// What each of a model's problems takes, why, and what more tuning could gain.
#pragma once

#include "tuner/input/RunFile.h"
#include "tuner/reports/Evidence.h"

namespace xetune {

/// Every time is that of one call.
struct ProblemTimes {
  struct Time {
    double us;
    bool isMeasured;
  };
  /// With the kernel that `lookup` gives, and with the cost model's own choice.
  /// For a range, that is from a table of as many kernels.
  Time tuned, untuned;
  /// The target's peak arithmetic or memory speed allows no less.
  double rooflineUs;
  /// The part of `tuned` that the cost model puts down to launching.
  double launchUs;
  /// See `Diagnosis`.
  std::string bottleneck;
  /// How many configs have been tried.
  size_t trials = 0;

  enum Remedy { None, MoreKernels, MoreBudget };
  /// What would make a tuned problem faster, and by about how much at most.
  Remedy remedy = None;
  double gainUs = 0;
};

/// `kernel` is the job's, and `answer` the lookup's for it. Gives the times of
/// each of `sized`, which is the job's problem, pinned if that is a range.
std::vector<ProblemTimes> timesOf(const Job &job, const Kernel &kernel,
                                  const Answer &answer,
                                  const std::vector<Problem> &sized,
                                  Databases databases);

} // namespace xetune
