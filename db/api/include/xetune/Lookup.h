// The best known config for a kernel, from xetune's databases. Needs C++17.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace xetune {

struct Request {
  using Value =
      std::variant<int64_t, bool, std::string, std::vector<std::string>,
                   std::vector<int64_t>, std::vector<std::vector<int64_t>>>;

  /// The kernel family and its keys, as in a run file. A range or a real number
  /// is text, and a nested key has dots: {"m", "1..8192"}, {"at.m", 100}.
  std::string kernel;
  std::map<std::string, Value> keys;
  /// A built-in target's name, or the path of a target file.
  std::string target = "b580";
  /// "gpu" for the target itself, or "cpu" for times taken on this CPU.
  std::string device = "gpu";
  /// The cache mode whose results are preferred: "cold" or "warm".
  std::string cache = "cold";
};

struct Choice {
  /// Every knob. The config is legal by this release's rules.
  std::map<std::string, int64_t> config;
  /// "measured", "estimated", "nearest" or "default".
  std::string source;
  /// Only if measured or estimated.
  std::optional<double> timeUs;
  /// Whether it was tuned with another version of the lowering or of LLVM, or
  /// is an estimate that the model no longer gives.
  bool stale = false;
  /// Whether a better stored config was passed over as illegal today.
  bool skippedIllegal = false;
};

/// Reads databases, and never changes them. Any number of threads may share
/// one. A wrong request or a broken database throws `std::runtime_error`.
class Tunings {
public:
  /// Earlier databases come first. One that does not exist is empty.
  explicit Tunings(const std::vector<std::string> &databases);
  Tunings(Tunings &&) noexcept;
  Tunings &operator=(Tunings &&) noexcept;
  ~Tunings();

  /// Among the results of xetune's built-in compiler.
  Choice find(const Request &request) const;
  /// Among those of the compiler of this name.
  Choice findFor(const Request &request, const std::string &compiler) const;
  /// The same, as the line that `xetune lookup --json` prints.
  std::string findJson(const Request &request,
                       const std::string &compiler) const;

private:
  struct State;
  std::unique_ptr<State> state;
};

/// For each tensor, its `#xegpu.layout<...>` under a legal config.
std::map<std::string, std::string>
layoutsOf(const Request &request, const std::map<std::string, int64_t> &config);

/// Always false: every kernel is compiled from its layouts.
bool isLaneLevel(const Request &request,
                 const std::map<std::string, int64_t> &config);

} // namespace xetune
