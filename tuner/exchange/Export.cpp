#include "tuner/exchange/Export.h"

#include "space/Text.h"

#include "llvm/ADT/ScopeExit.h"

#include <filesystem>
#include <fstream>
#include <iostream>
#include <unistd.h>

namespace xetune {

static bool selects(const Selection &selection, const Problem &problem,
                    const std::string &target) {
  return (selection.problems.empty() || selection.problems.contains(problem)) &&
         selection.target.value_or(target) == target;
}

static bool selects(const Selection &selection, const Series &series) {
  const DeviceId &device = series.device;
  bool isForGpu =
      device.kind == DeviceId::Gpu || device.kind == DeviceId::Model;
  return selects(selection, series.problem, series.target) &&
         (!selection.device || selection.device == device.name ||
          selection.device == toString(device.kind)) &&
         selection.cache.value_or(series.cache) == series.cache &&
         (isForGpu || !selection.onlyForGpu);
}

static bool selects(const Selection &selection, const Record &record) {
  return std::visit(
      [&]<typename Held>(const Held &held) {
        if constexpr (std::is_same_v<Held, Suggestion>)
          return !selection.device && !selection.cache &&
                 selects(selection, held.problem, held.target);
        else if constexpr (std::is_same_v<Held, HistoryEntry>)
          return selects(selection, held.trial.series);
        else
          return selects(selection, held.series);
      },
      record);
}

static void replaceFile(const std::string &path,
                        const std::function<void(std::ostream &)> &write) {
  namespace fs = std::filesystem;
  std::error_code error;
  // A link, a pipe or a device must stay what it is.
  fs::file_status status = fs::symlink_status(path, error);
  bool inPlace = fs::exists(status) && !fs::is_regular_file(status);
  std::string draft = inPlace ? path : cat(path, ".", getpid(), ".partial");
  std::ofstream file(draft, std::ios::binary);
  auto failure = [&] {
    return cat("cannot write ", path, ": ",
               std::generic_category().message(errno));
  };
  if (!file)
    throw InputError(failure() +
                     "; give -o a file in a folder that you may write to");
  llvm::scope_exit cleanUp([&] {
    if (!inPlace)
      fs::remove(draft, error);
  });
  try {
    // Stops at the first failed write, while errno still says why.
    file.exceptions(std::ios::badbit | std::ios::failbit);
    write(file);
    file.close();
  } catch (const std::ios::failure &) {
    throw MachineError(failure());
  }
  if (!inPlace && std::rename(draft.c_str(), path.c_str()) != 0)
    throw MachineError(failure());
}

void exportRecords(Database *database, const Selection &selection,
                   const Format &format, const std::string &path,
                   const std::function<void(const std::string &)> &warn) {
  bool isEmpty = true;
  auto records = [&](const RecordVisitor &visit) {
    if (database)
      database->forEachRecord([&](const Record &record) {
        if (!selects(selection, record))
          return;
        isEmpty = false;
        visit(record);
      });
  };
  auto write = [&](std::ostream &out) {
    format.write(records, {[&](std::string_view text) { out << text; }, warn});
  };
  if (path == "-")
    write(std::cout);
  else
    replaceFile(path, write);
  if (isEmpty)
    warn("no record was selected; `xetune db list` shows what is stored");
}

} // namespace xetune
