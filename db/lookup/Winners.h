// The reading that lookups do, each question in one statement: SQLite locks the
// file for every statement, and that costs as much as the search.
#pragma once

#include "db/storage/Database.h"

#include <mutex>

namespace xetune {

/// As much of a winning trial as a lookup needs.
struct Winner {
  Series series;
  Config config;
  std::shared_ptr<const Tools> tools;
  double timeUs;
  /// Only for an estimate, which rests on it.
  std::optional<BinaryInfo> binary;
};

/// The winners of one database. Any number of threads may share it.
class Winners {
public:
  /// Null where `Database::openToRead` is.
  static std::unique_ptr<Winners> open(const std::string &path);

  /// The problem's winner on each device and in each cache mode, for the
  /// target and its compiler.
  std::vector<Winner> of(const Problem &problem, const Target &target);

  struct Near {
    Winner winner;
    double distance;
  };
  /// The winners of `Database::neighbours`.
  std::vector<Near> nearest(const Problem &problem, size_t count,
                            const Database::Penalty &penalty);

  /// See `Database::tables`.
  std::shared_ptr<const std::vector<Dispatch>> tables();
  /// The newest trial of each config.
  std::vector<Trial> trials(const Series &series);
  /// Grows whenever anyone has written to the database.
  int64_t version();

  /// See `Database::standings`.
  std::vector<Winner> standings(const Series &series);

  explicit Winners(std::unique_ptr<Database> database, const std::string &path);

private:
  std::mutex mutex;
  std::unique_ptr<Database> database;
  Connection connection;
  struct Toolset {
    std::shared_ptr<const Tools> tools;
    /// What the API that timed the trial calls the device, if that is stored.
    std::optional<std::string> deviceName;
  };
  /// By their text. A database has few.
  std::map<std::string, Toolset, std::less<>> toolsets;
  std::shared_ptr<const std::vector<Dispatch>> keptTables;
  int64_t versionOfTables = 0;
};

} // namespace xetune
