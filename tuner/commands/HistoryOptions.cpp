#include "tuner/commands/HistoryOptions.h"

#include "space/Ranges.h"
#include "space/Sources.h"
#include "space/Text.h"

namespace xetune {

/// Sources are not checked, since a kernel that no longer parses is to be
/// reported as broken, and not refused as bad input.
HistoryScope::HistoryScope(const RunOptions &options)
    : run(options.file.empty() && !options.problem
              ? options.withFlags({.compiler = options.givenCompiler()})
              : options.load(Sources::Unchecked)) {
  if (options.db.size() > 1)
    throw InputError("a history is in one database; give --db once, after "
                     "'xetune db merge' if need be");
  for (const Job &job : run.jobs)
    problems.insert(identityOf(job.problem));
  if (options.cache || !options.file.empty())
    cache = run.cache;
  if (options.device || run.device != "auto")
    device = run.device;
}

bool HistoryScope::includes(const Series &series) const {
  return (problems.empty() || problems.contains(identityOf(series.problem)) ||
          problems.contains(identityOf(unpinned(series.problem)))) &&
         (!run.target || run.target->name == series.target) &&
         (!run.compiler || run.compiler->name == series.compiler) &&
         (!cache || cache == series.cache);
}

Retimer HistoryScope::retimer(double timeout) const {
  return {run.target, run.compiler.value_or(CompilerSpec()),
          ownWorkers(run.seed, timeout)};
}

std::unique_ptr<Database> openExisting(const std::string &path) {
  std::unique_ptr<Database> database = Database::openToRead(path);
  if (!database)
    throw InputError(cat("nothing is stored in ", path,
                         "; check --db, or run 'xetune tune' first"));
  return database;
}

void definePolicy(CLI::App &app, Policy &policy) {
  app.add_option_function<double>(
      "--min-change",
      [&policy](double change) {
        if (!(change > 0) || change >= 1)
          throw InputError("--min-change is a fraction between 0 and 1, such "
                           "as 0.05 for 5%");
        policy.minChange = change;
      },
      fmt::format("Smallest change that matters, as a fraction ({})",
                  policy.minChange));
}

} // namespace xetune
