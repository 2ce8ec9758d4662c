#pragma once

#include "db/storage/Sqlite.h"
#include "db/storage/Standings.h"

#include <functional>
#include <set>

namespace xetune {

/// One SQLite file. It keeps a rollback journal, since a write-ahead log works
/// neither on shared file systems nor for readers without write access.
/// Not for use by two threads at once.
class Database {
public:
  /// Makes the file if need be, and migrates it.
  static std::unique_ptr<Database> openToWrite(const std::string &path);
  /// Null if there is no such file, or it is empty. Never changes the file.
  static std::unique_ptr<Database> openToRead(const std::string &path);

  /// Commits at once, unless inside `transaction`. Returns false for a record
  /// that is there already. Such a trial still gains its code, if it had none.
  bool add(const Record &record);
  /// Keeps all that `work` adds, or nothing if it throws.
  void transaction(const std::function<void()> &work);

  std::vector<Series> allSeries();
  /// Those of one problem, on any device.
  std::vector<Series> seriesOf(const Problem &problem);

  // These are in the order of `recorded`.
  std::vector<Trial> trials(const Series &series);
  std::vector<Comparison> comparisons(const Series &series);
  std::vector<HistoryEntry> history(const Series &series);
  std::vector<Dispatch> dispatches(const Series &series);
  /// The newest trial of each config, one in memory at a time. `visit` must not
  /// use the database.
  void forEachNewest(const Series &series,
                     const std::function<void(const Trial &)> &visit);
  std::vector<Trial> trialsAt(const Series &series,
                              const std::string &recorded);

  std::optional<Code> codeOf(const Trial &trial);

  std::vector<Pending> pending();
  /// For the run that added them, once it has ended.
  void dropPending(const std::string &label, const std::string &recorded);

  std::vector<Acceptance> acceptances(const Series &series);
  std::vector<Config> suggestions(const Problem &problem,
                                  const std::string &target);
  std::vector<Naming> namings();
  /// Holds a few records at a time, and no lock while it visits them.
  void forEachRecord(const std::function<void(const Record &)> &visit);

  /// The newest dispatch of each series that has one.
  std::vector<Dispatch> tables();
  /// The first of `standings`, without reading the others.
  std::optional<Standing> winner(const Series &series);
  std::vector<Standing> standings(const Series &series);
  /// The first `count` standings under `comparisons`, at a cost in memory that
  /// does not grow with the trials. With `among`, only those that it accepts.
  std::vector<Standing>
  leaders(const Series &series, const std::vector<Comparison> &comparisons,
          size_t count, const std::function<bool(const Config &)> &among = {});

  struct Neighbour {
    Series series;
    /// The `sizeDistance` and the penalty together.
    double distance;
  };
  /// What to add to the distance for a series' target, device, cache mode and
  /// compiler; its problem is not filled in. Nothing if the series does not
  /// count.
  using Penalty = std::function<std::optional<double>(const Series &)>;
  /// Up to `count` series with a winner, of the same kind as `problem`, nearest
  /// first.
  std::vector<Neighbour>
  neighbours(const Problem &problem, size_t count, const Penalty &penalty,
             const std::function<bool(const Series &)> &isLeftOut = {});

  Database(const std::string &path, bool writable)
      : connection(path, writable) {}

private:
  /// The series of one kind that have a winner, as of the last write.
  struct WinnerIndex;
  const WinnerIndex &indexOf(const std::string &kind);
  std::map<std::string, std::shared_ptr<const WinnerIndex>> indexes;

  /// 0 if it is not there.
  int64_t findSeries(const Series &series);
  Series seriesAt(int64_t id);
  int64_t addSeries(const Series &series);
  int64_t addToolset(Tools tools, const DeviceId &device);
  template <typename... Extra>
  bool insertTrial(std::string_view sql, const Trial &trial,
                   const std::string &config, const Extra &...extra);
  bool insert(const Trial &trial);
  bool insert(const Comparison &comparison);
  bool insert(const HistoryEntry &entry);
  bool insert(const Acceptance &acceptance);
  bool insert(const Suggestion &suggestion);
  bool insert(const Dispatch &dispatch);
  bool insert(const Pending &pending);
  bool insert(const Naming &naming);
  void attachCode(const Trial &trial);
  std::optional<Code> codeWithHash(std::string_view hash);
  bool hasDispatches();
  void updateWinner(int64_t id);

  Connection connection;
  bool inTransaction = false;
  /// The ids of the series whose winners the open transaction must derive
  /// again.
  std::set<int64_t> changed;
  /// The latest ids that were looked up, which most records share with the one
  /// before. Only a rollback can take an id away.
  std::optional<std::pair<Series, int64_t>> lastSeries;
  std::optional<std::pair<Tools, int64_t>> lastToolset;
};

} // namespace xetune
