// Chooses a few kernels that serve a whole range well, and where each serves.
#pragma once

#include "space/SpaceBuilder.h"

namespace xetune {

/// How much the sizes from `from` to `to` matter, all together.
struct SizeWeight {
  int64_t from, to;
  double weight;

  bool operator==(const SizeWeight &) const = default;
};

/// A time for each cell of a `RangeModel`.
using Curve = std::vector<double>;

class RangeModel {
public:
  /// Without weights, each doubling of the size matters alike.
  RangeModel(const Problem &problem, const Target &target,
             const std::vector<SizeWeight> &weights = {});

  /// The range in pieces so short that one kernel is best for each. A problem
  /// that is no range has one.
  std::vector<SizeWeight> cells;

  /// The range's kernel, pinned at a size. Its knobs and rules are the same at
  /// all of them.
  const Kernel &at(int64_t size);
  Curve estimate(const Point &point,
                 const std::optional<BinaryInfo> &binary = std::nullopt);
  /// The same for several points at once. It keeps no kernel, which is faster
  /// if nothing else is asked, and ends the life of those that `at` has given.
  std::vector<Curve> estimateOnce(const std::vector<Point> &points);

  /// For each cell, which of `curves` serves it. At most `count` are used.
  std::vector<size_t> cover(const std::vector<Curve> &curves,
                            size_t count) const;
  DispatchTable table(const std::vector<Point> &points,
                      const std::vector<size_t> &serving);

  /// What the cost model chooses before anything is compiled.
  struct Plan {
    /// The kernels that serve, then others that would serve nearly as well.
    /// Empty if no config is legal.
    std::vector<Point> points;
    std::vector<size_t> serving;
  };
  Plan plan(size_t count, const Narrowing &narrowing = {});

  /// A size at which to time a kernel, among the cells that it serves: where a
  /// new wave of its workgroups starts, or else a ragged one.
  int64_t sizeToTime(const Point &point, const std::vector<size_t> &serving,
                     size_t which);

private:
  double timeIn(const SizeWeight &cell, const Point &point,
                const std::optional<BinaryInfo> &binary);

  Problem problem;
  Target target;
  /// Whether a kernel is so slow to bind that few sizes are looked at.
  bool isCoarse;
  std::map<int64_t, std::unique_ptr<Kernel>> kernels;
};

/// The table of a range that nobody has tuned. Throws `CandidateError` if no
/// config is legal.
DispatchTable defaultTable(const Kernel &kernel, size_t count);

} // namespace xetune
