#pragma once

#include "space/Signature.h"

#include <map>
#include <optional>
#include <string>
#include <variant>

namespace xetune {

using Strings = std::vector<std::string>;
using Shapes = std::vector<Shape>;
using Value =
    std::variant<int64_t, bool, std::string, Strings, Shape, Shapes, double>;

/// The values that a size may take at run time. Both ends are included.
struct Range {
  /// The problem's key, and for a list, the position in it.
  std::string key;
  std::optional<size_t> index;
  int64_t low, high;

  auto operator<=>(const Range &) const = default;
};

/// One kernel to tune: a family's name and its keys. Past `canonical()`, equal
/// kernels are equal values.
struct Problem {
  using Keys = std::map<std::string, Value>;
  std::string kernel;
  Keys keys;
  /// By the name under which a kernel takes the size. `keys` then hold the top
  /// of each range, or the size at which the problem is pinned.
  std::map<std::string, Range> ranges;
  /// A pinned problem is one run of its range's kernels. The code does not
  /// depend on the pin, but its launches, inputs and times do.
  bool isPinned = false;

  /// Whether it stands for all the sizes of its ranges.
  bool isRange() const { return !ranges.empty() && !isPinned; }
  Extent extent(const std::string &key, const Extent &absent = 1) const;
  /// Of a list of sizes.
  Extents extents(const std::string &key) const;

  template <typename T>
  T get(const std::string &key, const T &absent = {}) const {
    auto found = keys.find(key);
    return found == keys.end() ? absent : std::get<T>(found->second);
  }
  auto operator<=>(const Problem &) const = default;
};

/// Knob name to value.
using Config = std::map<std::string, int64_t>;

/// The config that serves some sizes of a range. Both ends are included.
struct DispatchEntry {
  int64_t from, to;
  Config config;

  bool operator==(const DispatchEntry &) const = default;
};
/// In ascending order, and without gaps.
using DispatchTable = std::vector<DispatchEntry>;
/// The most binaries for one range, unless the user says otherwise.
constexpr size_t kUsualKernels = 8;

/// A label for people, such as "matmul m=32 n=16 k=64 f16 out=f32 bias+relu".
std::string describe(const Problem &problem);

/// Inline YAML, valid as `--config`.
std::string describe(const Config &config);

} // namespace xetune
