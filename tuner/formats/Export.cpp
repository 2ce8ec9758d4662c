#include "tuner/formats/Export.h"

#include "codegen/system/OutputFile.h"
#include "space/Ranges.h"
#include "space/Text.h"

namespace xetune {

static bool selects(const ExportFilter &selection, const Problem &problem,
                    const std::string &target) {
  return (selection.problems.empty() || selection.problems.contains(problem) ||
          selection.problems.contains(unpinned(problem))) &&
         selection.target.value_or(target) == target;
}

static bool selects(const ExportFilter &selection, const Series &series) {
  const DeviceId &device = series.device;
  return selects(selection, series.problem, series.target) &&
         (!selection.device ||
          DeviceId{.kind = device.kind,
                   .name = *selection.device,
                   .identity = device.identity} == device ||
          selection.device == toString(device.kind)) &&
         selection.cache.value_or(series.cache) == series.cache &&
         selection.compiler.value_or(series.compiler) == series.compiler &&
         (device.speaksForTarget() || !selection.onlyForGpu);
}

static bool selects(const ExportFilter &selection, const Record &record) {
  return std::visit(
      [&]<typename Held>(const Held &held) {
        if constexpr (std::is_same_v<Held, Suggestion>)
          return !selection.device && !selection.cache && !selection.compiler &&
                 selects(selection, held.problem, held.target);
        else if constexpr (std::is_same_v<Held, Naming>)
          return selection.problems.empty() ||
                 selection.problems.contains(held.problem);
        else if constexpr (std::is_same_v<Held, HistoryEntry>)
          return selects(selection, held.trial.series);
        else
          return selects(selection, held.series);
      },
      record);
}

void exportRecords(Database *database, const ExportFilter &selection,
                   const Format &format, const std::string &path,
                   const WarningHandler &warn) {
  bool isEmpty = true;
  auto records = [&](const RecordVisitor &visit) {
    if (database)
      database->forEachRecord([&](const Record &record) {
        if (!selects(selection, record))
          return;
        isEmpty &= std::holds_alternative<Naming>(record);
        visit(record);
      });
  };
  OutputFile file(path);
  format.write(records,
               {.write = [&](std::string_view text) { file.write(text); },
                .warn = warn});
  file.commit();
  if (isEmpty)
    warn("no record was selected; `xetune db list` shows what is stored");
}

} // namespace xetune
