// A user's own kernel. Its problem holds the source itself, so a stored result
// means the same on any machine and after any edit of the file.
#pragma once

#include "space/Family.h"

namespace xetune {

constexpr size_t kMaxSourceBytes = 1 << 20;

/// What a key of a custom problem holds.
enum class Field { Text, Texts, Number, Numbers, Map, TextOrTexts };

/// Takes a nested name, such as "launch.grid".
Field customField(const std::string &key);

struct CustomReference {
  /// Without `file` and its `text`, the function is beside the kernel.
  std::string function, file, text;
  Config baseline;
  /// Paths of .npy files. The inputs go with any kind of reference.
  std::map<std::string, std::string> inputs;
  /// By name, or `output` for a kernel that has one.
  std::map<std::string, std::string> outputs;
  std::string output;
  std::optional<double> tolerance;

  bool isFunction() const { return !function.empty() || !file.empty(); }
  bool isFiles() const { return !output.empty() || !outputs.empty(); }
};

/// An entry of `signature`. Its value or shape is with those of `arguments`.
struct DeclaredArgument {
  std::string name, role, dtype;
};

/// Whether the source is no MLIR, so that the problem declares its arguments.
inline bool hasSignature(const Problem &problem) {
  return problem.keys.contains("signature.0.name");
}

inline bool isOpenClC(const std::string &file) { return file.ends_with(".cl"); }

/// What to call a file that holds a config's source.
inline std::string sourceName(const Problem &problem) {
  return !hasSignature(problem)                        ? "kernel.mlir"
         : isOpenClC(problem.get<std::string>("file")) ? "kernel.cl"
                                                       : "kernel.txt";
}

/// A canonical problem's keys, by name.
struct CustomSpec {
  explicit CustomSpec(const Problem &problem);

  std::string file, text;
  /// The name of the kernel to take, if not the first.
  std::string entry;
  /// A transform script, which makes the kernel of the payload in `text`.
  std::string scheduleFile, scheduleText;
  std::map<std::string, Shape> knobs;
  Config sizes;
  /// Expressions.
  std::map<std::string, std::string> arguments;
  std::map<std::string, Strings> shapes;
  Strings constraints, grid, block;
  std::string operations;
  CustomReference reference;
  std::vector<DeclaredArgument> signature;

  /// A schedule's payload is its own reference.
  bool hasReference() const {
    return reference.isFunction() || reference.isFiles() ||
           !reference.baseline.empty() || !scheduleText.empty();
  }
};

/// What is known of a custom kernel without reading its source, which takes
/// MLIR. That is enough to look a result up: the source's hash is in the key,
/// so a stored config has passed the rules of this very source.
class CustomKernel : public Kernel {
public:
  /// The first knob, which every custom kernel has.
  static constexpr int kGrf = 0;

  CustomKernel(const Problem &problem, const Target &target);

  std::vector<Tensor> tensors() const override { needsSource(); }
  double operations() const override { needsSource(); }
  /// A kernel need not read all of its inputs.
  double bytesRead() const override { return 0; }
  std::map<std::string, Layout> layouts(const Point &) const override {
    return {};
  }
  std::string summary(const Point &point) const override;
  bool canEstimate() const override { return false; }
  Estimate estimate(const Point &, const BinaryInfo *) const override {
    needsSource();
  }
  /// It is not known which workgroup writes what, so all must run.
  std::vector<OutputPiece> samplePieces(const Point &) const override {
    return {};
  }

  const CustomSpec spec;

private:
  [[noreturn]] void needsSource() const;
};

/// Reading a source takes MLIR, which this folder does not have; see
/// `enableCustomKernels`.
void setCustomReader(decltype(Family::bind) bind);

} // namespace xetune
