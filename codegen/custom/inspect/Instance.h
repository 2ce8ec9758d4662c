// What xetune learns from one instance of a user's kernel, before compiling it.
#pragma once

#include "codegen/Candidate.h"
#include "codegen/custom/inspect/Arithmetic.h"
#include "space/Kernel.h"

#include <memory>

namespace xetune {

/// The rules that keep an instance from being read at all.
constexpr const char *kLaunchRule = "launch", *kPlaceholderRule = "placeholder",
                     *kMlirRule = "mlir";

/// The name and basis of every rule that an instance can break.
std::vector<std::pair<std::string, Rule::Basis>> instanceRules();

struct InstanceRequest {
  std::string text;
  Dim3 grid;
  /// By default, what the kernel's `known_block_size` or its layouts say.
  std::optional<Dim3> block;
  int64_t grf;
  /// By name, the values that scalar arguments may take.
  std::map<std::string, double> values;
  /// That of other instances, which this one must have too, if any.
  Signature signature;
};

struct Instance {
  /// Empty if the instance cannot be read; `broken` then says why.
  Signature signature;
  std::vector<Violation> broken;
  Launch launch;
  /// For each argument, the layout of its first load or store that has one.
  std::map<std::string, Layout> layouts;
  Work work;
  double operations = 0;
  /// Of the narrowest elements that a dpas multiplies.
  int64_t dpasElementBytes = 2;
  Arithmetic arithmetic;
  /// By name; see `indexArguments`.
  std::map<std::string, int64_t> indexExtents;

  bool isRead() const { return !signature.order.empty(); }
};

class InstanceReader {
public:
  /// Messages name the lines of `file`.
  InstanceReader(std::string file, Architecture architecture);
  ~InstanceReader();

  Instance read(const InstanceRequest &request);

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace xetune
