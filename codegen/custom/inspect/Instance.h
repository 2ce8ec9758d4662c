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
  /// A transform script to apply to it first, if any.
  std::string schedule;
  /// The kernel's name, alone or as "module::name". Empty for the first.
  std::string entry;
  /// By default, what the file's gpu.launch_func says. Without one, the grid
  /// has one workgroup, of the size that `known_block_size` or the layouts say.
  std::optional<Dim3> grid, block;
  int64_t grf;
  /// By name, the values of scalars and the shapes of memrefs. These too take
  /// the place of the file's.
  std::map<std::string, double> values;
  std::map<std::string, Shape> shapes;
  /// Whether the kernel is to run. If not, its arguments may be left open, and
  /// have any type.
  bool willRun = true;
  /// Whether the file's host code may say what the launch is. It may not if the
  /// text depends on a range, since it then speaks for one size.
  bool followsHost = true;
  /// That of other instances, which this one must have too, if any.
  Signature signature;
};

struct Instance {
  /// It has one launch, or none if the instance cannot be read; `broken` then
  /// says why.
  Signature signature;
  std::vector<Violation> broken;
  /// See `Kernel::assumedValues`.
  Strings assumed;
  std::string module;
  KernelLevel level = KernelLevel::Workgroup;
  /// Whether it took the user's mlir-opt to read it.
  bool isForeign = false;
  /// What a schedule has made, and the function that launches its kernel.
  std::string scheduledText, hostFunction;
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
  /// Messages name the lines of `file` and `scheduleFile`. Keeps a reference to
  /// `target`.
  InstanceReader(std::string file, std::string scheduleFile,
                 const Target &target);
  ~InstanceReader();

  Instance read(const InstanceRequest &request);
  /// A file's functions that do not involve the GPU, as MLIR 22 reads them.
  std::string plainFunctions(const std::string &text);

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace xetune
