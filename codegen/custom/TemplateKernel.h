// A custom kernel whose source can be read: each config fills the placeholders
// in, and the rules, layouts and cost come from that instance. A source with a
// `signature` is not read; see Declared.h.
#pragma once

#include "codegen/custom/Expression.h"
#include "codegen/custom/inspect/Instance.h"
#include "codegen/custom/inspect/ReferenceFunction.h"
#include "space/Error.h"
#include "space/custom/Custom.h"

#include <mutex>
#include <unordered_map>

namespace xetune {

/// Gives an `InputError` of `work` the problem's key that caused it.
template <typename Work>
auto blamingKey(const std::string &key, const Work &work) {
  try {
    return work();
  } catch (const InputError &error) {
    throw InputError(error.what(), key);
  }
}

/// From now on, `bindKernel` gives a `TemplateKernel` for a custom problem.
void enableCustomKernels();

class TemplateKernel : public CustomKernel {
public:
  /// Throws `InputError` if no config gives a kernel that can be read. Its key
  /// is a nested one, with a list's index last.
  TemplateKernel(const Problem &problem, const Target &target);

  std::vector<Tensor> tensors() const override { return sizedTensors; }
  double operations() const override;
  double arithmeticBoundUs(const Point &point) const override;
  std::map<std::string, Layout> layouts(const Point &point) const override;
  bool canEstimate() const override { return true; }
  void checkVerifiable() const override;
  Strings assumedValues() const override { return firstInstance().assumed; }
  Estimate estimate(const Point &point,
                    const BinaryInfo *binary) const override;

  /// Throws `InputError` if a value of the launch is not known, or if a file of
  /// the reference is not the one that the problem's hash was made from.
  void checkRunnable() const;

  KernelSource source(const Point &point) const;
  const Instance &firstInstance() const { return instance(first); }
  /// The config that a reference of that kind names.
  Point baseline() const;
  /// By name, the files of a reference of that kind.
  std::map<std::string, std::string> outputFiles() const;
  const LoweredReference &referenceFunction() const;
  /// That of the reference function or the baseline; for files, the kernel's.
  const Arithmetic &referenceArithmetic() const;
  /// The inputs that hold indices; see `indexArguments`. A reference function's
  /// extents take precedence, since the kernel may be wrong.
  std::map<std::string, int64_t> indexExtents() const;

private:
  void defineDomains();
  void addConstraints();
  void addInstanceRules(bool onDemand);
  void findFirstInstance(const std::vector<Point> &allowed);
  /// Refuses whatever would make one kernel of a range wrong for another size.
  void checkServesRange(const std::string &name) const;
  /// Lets the tensors' shapes follow the problem's ranges.
  void followRanges();
  /// An expression as one of the ranges alone.
  Extent overRanges(const std::string &text, const Point &point) const;
  Tensor overRanges(const Tensor &tensor) const;
  void checkArguments() const;
  void checkReference() const;
  const Expression *brokenConstraint(const Point &point) const;
  Instance read(const Point &point, bool willRun) const;
  const Instance &instance(const Point &point) const;

  /// What each scalar argument may take: a size, or a value of `arguments`.
  std::map<std::string, double> values;
  std::map<std::string, Shape> shapes;
  Scope scope;
  Template text, schedule;
  std::vector<Expression> constraints, grid, block;
  /// The first config that can be read. Every other must have its signature.
  Point first{};
  Signature signature;
  std::vector<Tensor> sizedTensors;

  mutable std::recursive_mutex mutex;
  mutable bool isRunnable = false;
  mutable std::optional<double> operationCount;
  mutable std::optional<LoweredReference> loweredReference;
  mutable InstanceReader reader;
  mutable std::unordered_map<Point, Instance, PointHash> instances;
};

} // namespace xetune
