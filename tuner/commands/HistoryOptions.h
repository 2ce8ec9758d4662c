// What `bench`, `regress` and `dashboard` share. They work on a whole database,
// which problems and flags can only narrow.
#pragma once

#include "db/history/Regression.h"
#include "db/storage/Database.h"
#include "tuner/commands/Command.h"
#include "tuner/history/Retimer.h"

namespace xetune {

struct HistoryScope {
  explicit HistoryScope(const RunOptions &options);

  /// By problem, target, compiler and cache mode. Devices are each command's
  /// own matter.
  bool includes(const Series &series) const;

  Retimer retimer(double timeout) const;

  Run run;
  /// The `identityOf` each problem, so that earlier revisions of an edited
  /// kernel are included. Empty means all.
  std::set<Problem> problems;
  std::optional<CacheMode> cache;
  /// Absent unless a flag or the run file names one.
  std::optional<std::string> device;
};

/// To read. A mistyped path must not pass for a database without regressions.
std::unique_ptr<Database> openExisting(const std::string &path);

void definePolicy(CLI::App &app, Policy &policy);

} // namespace xetune
