// What a bundle's manifest says. docs/bundles.md describes the file.
#pragma once

#include "space/Signature.h"

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <stdexcept>

namespace xetune::runtime {

/// This release reads all formats up to this one. Format 2 adds strides and
/// pools.
constexpr int64_t kBundleFormat = 2;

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
  struct Range {
    /// A JSON pointer into the problem.
    std::string place;
    int64_t low, high;
  };
  struct Binary {
    /// Without its code and its tensors, which `Bundle::executable` adds.
    Executable executable;
    /// Members of the archive. There may be no native code.
    std::string spirv, native;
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
    /// The key that sizes its pools, if it has any. It serves every value.
    std::string poolKey;
    /// The sizes that a launch takes. The table dispatches on the first.
    std::vector<std::string> sizes;
    std::vector<Range> ranges;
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

// These write what `Manifest` reads. Neither depends on the size at which a
// range is pinned.
nlohmann::json tensorsToManifest(const std::vector<Tensor> &tensors);
nlohmann::json launchesToManifest(const Executable &executable, bool hasRanges);
/// The oldest format that holds these problems of a manifest, so that a runtime
/// reads every bundle that it can, and refuses the others.
int64_t formatFor(const nlohmann::json &problems);

/// No buffer is larger.
constexpr int64_t kMostBytes = int64_t{1} << 48;

/// Throws `std::invalid_argument` for text that is no JSON, or that has so many
/// values or levels that it could exhaust the memory or the stack.
nlohmann::json parseWithinLimits(std::string_view text);

} // namespace xetune::runtime
