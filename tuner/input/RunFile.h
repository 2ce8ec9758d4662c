// Run files, and the inline YAML of flags. docs/run-files.md is the reference.
#pragma once

#include "db/encoding/TargetFile.h"
#include "space/DeviceId.h"
#include "space/RangeModel.h"
#include "space/Sources.h"
#include "tuner/input/CompilerKey.h"

namespace xetune {

constexpr size_t kMaxProblems = 100'000, kMaxKernels = 64;

/// One problem to tune.
struct Job {
  Problem problem;
  /// The run's narrowing, with the problem's own on top.
  Narrowing space;
  /// How often the problem runs, relative to the others.
  double weight = 1;
  /// What a bundle and a report call it.
  Strings names;
  /// For a range, the sizes that matter most.
  std::vector<SizeWeight> sizeWeights;
  /// The time of one call in a oneDNN log.
  std::optional<double> oneDnnUs;
  /// Whether the host's clock took that time, so that it is no kernel's time.
  bool isOneDnnHostTime = true;
};

/// An absent limit is no limit.
struct Budget {
  std::optional<size_t> candidates;
  /// A search ends after so many trials in a row without a new best.
  std::optional<size_t> patience;
  std::optional<double> seconds, totalSeconds;
};

struct Run {
  std::vector<Job> jobs;
  /// Absent means the GPU found.
  std::optional<Target> target;
  /// Absent means the built-in one, or for a history, all.
  std::optional<CompilerSpec> compiler;
  std::string device = "auto";
  std::string strategy = "auto";
  Budget budget;
  /// The most binaries for one range.
  std::optional<size_t> kernels;
  CacheMode cache = CacheMode::Cold;
  uint64_t seed = 0;
  std::string db = "xetune.db";
};

/// `compiler` takes the place of the file's own, unless it only names that one.
Run loadRunFile(const std::string &path,
                const std::optional<CompilerSpec> &compiler = {},
                Sources sources = Sources::Checked);

/// A compiler that judges kernels itself reads them when they are bound to it.
Sources sourcesFor(const Run &run, Sources wanted);

/// The value of `--problem`: one problem, or a list of them.
std::vector<Job> parseProblems(const std::string &text,
                               Sources sources = Sources::Checked);
/// Applies the value of `--space` on top of each job's narrowing.
void narrowJobs(std::vector<Job> &jobs, const std::string &text);
Config parseConfig(const std::string &text);

/// As `loadTarget`, but also takes the name of the target that was guessed for
/// a GPU of this machine.
Target resolveTarget(const std::string &nameOrPath);

/// The words that `--device` takes.
Strings deviceNames();
/// Checks the form of a `--device` value, and gives its lowercase spelling.
std::string parseDevice(const std::string &text);
std::string parseStrategy(const std::string &text);

} // namespace xetune
