// Carries stored winners over to kernels whose source has been edited since.
#pragma once

#include "tuner/history/Winners.h"

namespace xetune {

using Notify = std::function<void(const std::string &)>;

/// A kernel as its files are now.
struct CurrentKernel {
  Problem problem;
  /// Why its files cannot be read. `problem` is then the stored one.
  std::string unreadable;
};

/// Reads the source files of stored problems again. A database holds only their
/// names, so they are looked for in and under `folders`. Problems come in the
/// order in which they were tuned, and one whose files are not found stays as
/// it is.
std::vector<CurrentKernel>
readCurrentKernels(const std::vector<Problem> &stored, const Strings &folders,
                   const Notify &notify);

/// Gives each kernel, on each device, its own winner, or else that of the
/// revision most like it. Winners come in the order in which their problems
/// were tuned, and those without source files pass through.
std::vector<StoredWinner>
followEdits(const std::vector<StoredWinner> &winners,
            const std::vector<CurrentKernel> &kernels);

} // namespace xetune
