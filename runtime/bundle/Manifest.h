// What a bundle's manifest says. docs/bundles.md describes the file.
#pragma once

#include "runtime/bundle/Formula.h"

#include <array>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <stdexcept>

namespace xetune::runtime {

/// The format that this release writes. It reads all up to this one.
constexpr int64_t kBundleFormat = 1;

struct Manifest {
  Manifest() = default;
  /// Throws `std::invalid_argument` with the rest of a sentence about the file.
  /// A manifest that is accepted describes a valid launch at both ends of every
  /// range.
  explicit Manifest(std::string_view text);

  struct Target {
    std::string name;
    /// The GPUs that its native code is for, and those of the same
    /// architecture, which take its SPIR-V.
    std::vector<uint32_t> pciIds, siblingIds;
  };
  struct Size {
    std::string name;
    /// A JSON pointer into the problem.
    std::string place;
    int64_t low, high;
  };
  struct Tensor {
    std::string name;
    std::vector<Formula> shape;
    Formula bytes;
  };
  struct Argument {
    enum Kind { Tensor, Scratch, Scalar };
    Kind kind;
    /// Which tensor or scratch buffer it is, or the bytes of a scalar.
    size_t number;
    Formula value;
  };
  struct Launch {
    std::string kernel;
    std::array<Formula, 3> grid;
    std::array<int64_t, 3> block;
    std::vector<Argument> arguments;
  };
  struct Binary {
    /// Members of the archive. There may be no native code.
    std::string spirv, native;
    std::string buildFlags;
    int64_t registers;
    /// The bytes of each buffer.
    std::vector<Formula> scratch;
    std::vector<Launch> launches;
  };
  /// A problem's binaries for one target.
  struct Table {
    std::vector<Binary> binaries;
    /// The last size of each interval, and the index of its binary.
    std::vector<std::pair<int64_t, size_t>> intervals;

    /// The sizes must be within their ranges.
    size_t choose(const int64_t *sizes) const;
  };
  struct Entry {
    std::vector<std::string> names;
    /// As JSON: the problem, and what the keys that it may leave out mean.
    std::string problem, defaults;
    /// The table dispatches on the first.
    std::vector<Size> sizes;
    std::vector<Tensor> tensors;
    /// In the order of the targets.
    std::vector<Table> tables;
  };

  std::vector<Target> targets;
  std::vector<Entry> entries;

  struct Fit {
    size_t target;
    bool isNative;
  };
  std::optional<Fit> targetFor(uint32_t pciId) const;

  /// The entry that serves a problem, in JSON: one of just those sizes, or else
  /// the first whose ranges hold them. With `anySizes`, whether they do or not.
  /// Throws `std::invalid_argument` for other text.
  std::optional<size_t> find(std::string_view problem,
                             bool anySizes = false) const;
};

// These evaluate a formula, and throw `std::range_error` if no buffer or grid
// can have that size.
int64_t bytesAt(const Formula &bytes, const int64_t *sizes);
int64_t workgroupsAt(const Formula &count, const int64_t *sizes);

/// Throws `std::invalid_argument` for text that is no JSON, or that has so many
/// values or levels that it could exhaust the memory or the stack.
nlohmann::json parseWithinLimits(std::string_view text);

} // namespace xetune::runtime
