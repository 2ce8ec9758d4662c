// The stored trials behind a lookup's answer, and what they say of any size.
#pragma once

#include "db/lookup/Lookup.h"

#include <span>

namespace xetune {

using Databases = std::span<const std::unique_ptr<Database>>;

/// Those of `paths` that exist.
std::vector<std::unique_ptr<Database>> openAllToRead(const Strings &paths);

/// Whether the answer is this problem's own winner, or its own table.
bool hasOwnResults(const Answer &answer);

class Evidence {
public:
  /// `answer` is the lookup's for `kernel`. Unless it has its own results,
  /// there are no trials.
  Evidence(const Kernel &kernel, const Answer &answer, Databases databases);

  /// For each config, its newest trial at each size that was timed. A winner's
  /// has the time that the lookup gives.
  std::map<Point, std::vector<Trial>> trials;

  /// A config's trial that failed, at any size, or null.
  const Trial *failureOf(const Point &point) const;
  /// Of its trials that passed, the one nearest to the kernel's size, or null.
  const Trial *nearest(const Kernel &kernel, const Point &point) const;
};

/// The time at the kernel's size, given a trial of the config at any size: its
/// estimate, corrected by the model's error on that trial.
double timeAfter(const Trial &trial, const Kernel &kernel, const Point &point);

} // namespace xetune
