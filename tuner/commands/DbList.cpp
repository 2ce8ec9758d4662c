#include "db/storage/Database.h"
#include "space/Family.h"
#include "space/Text.h"
#include "tuner/commands/Command.h"
#include "tuner/commands/Output.h"
#include "tuner/reports/Names.h"

namespace xetune {

static void printSeries(const Series &series,
                        const std::vector<Trial> &trials) {
  printLine(cat(describe(series.problem), ": ", series.device.source(), " on ",
                series.device.name, ", target ", series.target, ", ",
                toString(series.cache), " cache", compilerSuffix(series)));
  for (const Trial &trial : trials) {
    printLine(fmt::format("  {:<13} {:>10}  {}", toString(trial.status),
                          formatTime(trial.timeUs), describe(trial.config)));
    if (!trial.reason.empty())
      printLine("    " + trial.reason);
  }
}

namespace {

class DbListCommand {
public:
  void define(CLI::App &app) {
    app.add_option("--db", path, "Database");
    app.add_flag("--json", json, "Print JSON Lines");
  }

  int run() const {
    auto database = Database::openToRead(path);
    if (!database) {
      note(cat("nothing is stored in ", path));
      return Success;
    }
    for (const Series &series : database->allSeries()) {
      std::vector<Trial> trials = database->trials(series);
      if (json)
        std::ranges::for_each(trials, printJson);
      else if (!trials.empty())
        printSeries(series, trials);
    }
    return Success;
  }

private:
  std::string path = Run().db;
  bool json = false;
};

} // namespace

Action defineDbList(CLI::App &app) { return defineCommand<DbListCommand>(app); }

} // namespace xetune
