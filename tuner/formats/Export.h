// Writes some of a database's records to a file.
#pragma once

#include "db/storage/Database.h"
#include "tuner/formats/Format.h"

namespace xetune {

/// What is absent or empty selects everything.
struct ExportFilter {
  std::set<Problem> problems;
  std::optional<std::string> target;
  /// A device's name or kind.
  std::optional<std::string> device;
  std::optional<CacheMode> cache;
  std::optional<std::string> compiler;
  /// Leaves out the times of any device but the target GPU and its model.
  bool onlyForGpu = false;
};

/// A null database is empty, and a path of "-" is standard output. A file is
/// replaced only once all of it has been written.
void exportRecords(Database *database, const ExportFilter &selection,
                   const Format &format, const std::string &path,
                   const WarningHandler &warn);

} // namespace xetune
