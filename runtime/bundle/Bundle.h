// What a bundle holds. docs/bundles.md describes the file.
#pragma once

#include "runtime/bundle/Archive.h"
#include "runtime/bundle/Formula.h"

#include <array>
#include <optional>

namespace xetune::runtime {

/// The format that this release writes. It reads all up to this one.
constexpr int64_t kBundleFormat = 1;
constexpr const char *kManifest = "manifest.json", *kOrigins = "origins.json";

class Bundle {
public:
  /// Reads the manifest alone. Throws `BadBundle`, as do the other functions.
  explicit Bundle(const std::string &path);

  struct Target {
    std::string name;
    /// The GPUs that its native code is for, and those of the same
    /// architecture, which take its SPIR-V.
    std::vector<uint32_t> pciIds, siblingIds;
  };
  struct Size {
    /// The second is a JSON pointer into the problem.
    std::string name, place;
    int64_t low, high;
  };
  struct Tensor {
    std::string name;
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

  const Archive archive;
  std::vector<Target> targets;
  std::vector<Entry> entries;

  /// Reads every member, and so finds any damage.
  void check() const;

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

} // namespace xetune::runtime
