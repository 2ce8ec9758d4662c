#include "tuner/reports/dashboard/Site.h"

#include "codegen/system/Files.h"
#include "codegen/system/OutputFile.h"
#include "space/Text.h"
#include "tuner/formats/Cells.h"
#include "tuner/reports/dashboard/ReportPage.h"

#include "llvm/ADT/ScopeExit.h"

#include <filesystem>
#include <unistd.h>

namespace xetune {

namespace fs = std::filesystem;

constexpr std::string_view kIndex = "index.html";
constexpr std::string_view kMark =
    R"(<meta name="generator" content="xetune">)";

static const std::map<std::string_view, std::string_view> &assets() {
  static const std::map<std::string_view, std::string_view> all = {
#include "dashboard/Assets.inc"
  };
  return all;
}

/// A page opened from a file may load scripts, but not JSON.
static std::string asScript(const std::string &name, const Json &data) {
  // Without a `<`, not even a server that mistakes the type can make it a page.
  return cat("receive(", dump(name), ",",
             replaceAll(dump(data), "<", "\\u003c"), ");\n");
}

static bool isForeign(const fs::path &page) {
  std::error_code error;
  return fs::is_regular_file(page, error) && fs::file_size(page, error) > 0 &&
         readFile(page).find(kMark) == std::string::npos;
}

static void checkReplaceable(const fs::path &page) {
  if (isForeign(page))
    throw InputError(page.string() + " is not xetune's; move it away, or give "
                                     "-o another folder");
}

static void makeFolder(const fs::path &files) {
  std::error_code error;
  fs::create_directories(files, error);
  std::string message =
      cat("cannot make the folder ", files.string(), ": ", error.message());
  if (error == std::errc::not_a_directory || error == std::errc::file_exists)
    throw InputError(message + "; give -o a folder, not a file");
  if (error)
    throw MachineError(message);
}

static void removeStaleData(const fs::path &files,
                            const std::set<fs::path> &written) {
  // A leftover harms nothing, so failing to remove one is no error.
  std::error_code ignored;
  for (const fs::path &path : fs::directory_iterator(files, ignored))
    if (std::string name = path.filename();
        (name.starts_with("data-series-") || name.starts_with("data-label-")) &&
        !written.contains(path))
      fs::remove(path, ignored);
}

static std::string indexPage(bool hasReport) {
  std::string page(assets().at(kIndex));
  if (hasReport)
    page.insert(page.find("</nav>"),
                cat("<a href=\"", kReportPage, "\">Model report</a>"));
  return page;
}

static std::string reportPage(const Document &report, const SiteSummary &site) {
  std::string page(assets().at(kReportPage));
  page.insert(page.find("</main>"), toHtml(report, site.pages));
  return page.insert(page.find(" UTC</p>"), cat(site.written.substr(0, 10), " ",
                                                site.written.substr(11, 5)));
}

SiteSummary writeSite(const std::string &database, const Policy &policy,
                      const std::string &folder, const Document *report) {
  if (folder.empty())
    throw InputError("-o is empty; give it a folder");
  fs::path index = fs::path(folder) / kIndex;
  fs::path reportPath = fs::path(folder) / kReportPage;
  fs::path files = fs::path(folder) / "xetune-files";
  checkReplaceable(index);
  if (report)
    checkReplaceable(reportPath);
  makeFolder(files);

  // The old site stays whole until all of the new one has found room.
  fs::path staging = files / cat(getpid(), ".partial");
  llvm::scope_exit clean([&] {
    std::error_code ignored;
    fs::remove_all(staging, ignored);
  });
  fs::create_directory(staging);
  std::set<fs::path> written;
  auto stage = [&](const std::string &name, std::string_view text) {
    writeFile(staging / name, text);
    written.insert(files / name);
  };
  SiteSummary summary = emitSiteData(
      database, policy, [&](const std::string &name, const Json &data) {
        stage(cat("data-", name, ".js"), asScript(name, data));
      });
  for (auto [name, text] : assets())
    if (!name.ends_with(".html"))
      stage(std::string(name), text);
  if (report)
    replaceFile(reportPath, reportPage(*report, summary));
  replaceFile(index, indexPage(report != nullptr));
  // Its times and links were those of the old site.
  if (!report && fs::is_regular_file(reportPath) && !isForeign(reportPath))
    fs::remove(reportPath);
  for (const fs::path &path : written)
    fs::rename(staging / path.filename(), path);
  removeStaleData(files, written);
  return summary;
}

} // namespace xetune
