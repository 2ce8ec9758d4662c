// What a database holds.
#pragma once

#include "space/CostModel.h"
#include "space/DeviceId.h"
#include "space/Error.h"
#include "space/Problem.h"
#include "space/Versions.h"

#include <optional>

namespace xetune {

/// Results that may be compared with each other.
struct Series {
  Problem problem;
  std::string target;
  DeviceId device;
  CacheMode cache = CacheMode::Cold;
  /// See `CompilerSpec::name`.
  std::string compiler = kBuiltInCompiler;
  auto operator<=>(const Series &) const = default;
};

/// A kernel as it was verified and timed, which is how a bundle ships it.
struct Code {
  /// Its tensors and launches, in the JSON of a bundle's manifest.
  std::string interface;
  /// `native` is what the target GPU ran, or else what ocloc made. It may be
  /// empty.
  std::string spirv, native;
  /// Of the three above.
  std::string hash;
  bool operator==(const Code &) const = default;
};

struct Trial {
  Series series;
  Config config;
  Status status = Status::Ok;
  /// Why it failed.
  std::string reason;
  /// The median of the samples, or the model's estimate. Absent if it failed.
  std::optional<double> timeUs;
  std::vector<double> samplesUs;
  /// Where and how fully the result was checked. Empty if it was not.
  std::string verification;
  std::string binaryHash;
  std::optional<BinaryInfo> binary;
  Tools tools;
  std::string recorded;
  /// For a timeout, the seconds that it was allowed.
  std::optional<double> timeoutSeconds;
  /// Kept for the trials that have led their search. It is large, so only
  /// `Database::codeOf` and `Database::forEachRecord` read it.
  std::optional<Code> code;
  bool operator==(const Trial &) const = default;
};

/// Configs timed in turn, under the same conditions.
struct Comparison {
  struct Entrant {
    Config config;
    double timeUs;
    std::vector<double> samplesUs;
    bool operator==(const Entrant &) const = default;
  };
  Series series;
  /// The one that won is first.
  std::vector<Entrant> entrants;
  Tools tools;
  std::string recorded;
  bool operator==(const Comparison &) const = default;
};

/// A winner, timed again under a label.
struct HistoryEntry {
  Trial trial;
  std::string label;
  bool operator==(const HistoryEntry &) const = default;
};

/// A series that `bench` has set out to time under a label. It stays only if
/// that run does not end, and a later history entry of the label answers it.
struct Pending {
  Series series;
  std::string label, recorded;
  bool operator==(const Pending &) const = default;
};

/// From this label on, a config's history has a new baseline.
struct Acceptance {
  Series series;
  Config config;
  std::string label;
  bool operator==(const Acceptance &) const = default;
};

/// A config worth trying that nobody has timed.
struct Suggestion {
  Problem problem;
  std::string target;
  Config config;
  bool operator==(const Suggestion &) const = default;
};

/// The kernels that were chosen for a range. Their trials are in the series of
/// the problem pinned at each size that was timed. The newest one stands.
struct Dispatch {
  Series series;
  DispatchTable table;
  /// At each of those sizes, the time of the config that serves it.
  std::map<int64_t, double> timesUs;
  /// Where and how fully its configs were checked.
  std::string verification;
  Tools tools;
  std::string recorded;

  bool operator==(const Dispatch &) const = default;
};

/// What a run file has called a problem, such as a model's layer. A problem
/// keeps all the names that it was ever given.
struct Naming {
  /// It is not pinned.
  Problem problem;
  std::string name;
  bool operator==(const Naming &) const = default;
};

using Record = std::variant<Trial, Comparison, HistoryEntry, Acceptance,
                            Suggestion, Dispatch, Pending, Naming>;

/// The time now, for `recorded`. Each call gives a later one.
std::string timestamp();
/// A microsecond later.
std::string justAfter(const std::string &recorded);

/// False if the cost model or the target file has changed since an estimate.
bool isSameEstimate(double storedUs, double todayUs);

/// The built-in CPU device of this machine.
DeviceId cpuDevice();

} // namespace xetune
