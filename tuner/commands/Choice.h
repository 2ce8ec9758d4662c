// Picks the config that a command works on.
#pragma once

#include "db/lookup/Lookup.h"
#include "tuner/commands/Command.h"
#include "tuner/worker/Evaluator.h"

namespace xetune {

/// `lookup`'s answers for the problems of one run.
class RunLookup {
public:
  RunLookup(const RunOptions &options, const Run &run, const Target &target);
  /// Says on standard error when it passes a stored config over.
  Answer find(const Kernel &kernel);
  const Strings &absent() const { return lookup.absent(); }

private:
  Lookup lookup;
  Query query;
  /// By range.
  std::map<Problem, std::vector<SizeWeight>> sizeWeights;
};

/// Calls `work` for each kernel of a table, at the first size that it serves.
/// Returns the worst exit code.
int forEachOfTable(
    const Kernel &range, const DispatchTable &table,
    const std::function<int(const Kernel &, const Point &)> &work);

/// Calls `work` for each problem, with `--config` completed or else with
/// `lookup`'s answer. An illegal config is explained and skipped. Returns the
/// worst exit code.
int forEachConfig(
    const RunOptions &options, const Run &run,
    const std::optional<std::string> &config,
    const std::function<int(const Kernel &, const Point &)> &work);

/// Says which device judges, and what is skipped without ocloc.
void printDeviceNote(const Evaluator &evaluator, const Run &run,
                     const Target &target);

} // namespace xetune
