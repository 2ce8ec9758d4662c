#include "space/Text.h"
#include "tuner/commands/HistoryOptions.h"
#include "tuner/commands/Output.h"
#include "tuner/reports/dashboard/Site.h"

#include <filesystem>

namespace xetune {
namespace {

class DashboardCommand {
public:
  void define(CLI::App &app) {
    app.add_option("-o,--output", folder, "Folder for the site")->required();
    app.add_option("--db", path, "Database");
    definePolicy(app, policy);
    app.add_flag("--json", json, "Print JSON Lines");
  }

  int run() const {
    openExisting(path);
    auto [series, labels, written, pages] = writeSite(path, policy, folder);
    std::string index = std::filesystem::path(folder) / "index.html";
    if (json)
      printJson({{"index", index}, {"series", series}, {"labels", labels}});
    else
      printLine(cat("wrote ", index, " (series: ", series, ", labels: ", labels,
                    ")"));
    return Success;
  }

private:
  std::string folder, path = Run().db;
  Policy policy;
  bool json = false;
};

} // namespace

Action defineDashboard(CLI::App &app) {
  return defineCommand<DashboardCommand>(app);
}

} // namespace xetune
