// What a family says about one problem on one target. Enumeration, `explain`,
// lookup and the strategies work from this alone.
#pragma once

#include "space/CostModel.h"
#include "space/Layout.h"
#include "space/Problem.h"

#include <array>
#include <climits>
#include <functional>

namespace xetune {

/// A config in its fast form: one value per knob, in the kernel's knob order,
/// and zeros after them.
using Point = std::array<int32_t, 32>;
/// A knob that a partial config leaves open.
constexpr int32_t kUnset = INT32_MIN;

struct PointHash {
  size_t operator()(const Point &point) const;
};

/// One bit per knob.
using KnobSet = uint32_t;

constexpr KnobSet knobSet(auto... knobs) { return (0U | ... | (1U << knobs)); }

/// Which values of a knob to offer. `Usual` leaves out those that make no sense
/// for the problem. `Wide` serves when the user's own choices need more.
enum class Reach { Usual, Wide };

struct Knob {
  std::string name;
  int32_t min, max;
  /// Knobs of group 0 come first and are chosen together. Each other group
  /// depends on group 0 alone, so a space is a sum of products.
  int group;
  /// The earlier knobs that `values` and `neutral` read.
  KnobSet needs;
  /// The values to try, the likeliest best first.
  std::function<std::vector<int32_t>(const Point &, Reach)> values;
  /// What a config that does not name the knob means, or `kUnset` if that
  /// depends on an open knob. Tile sizes have no neutral value.
  std::function<int32_t(const Point &)> neutral;
};

struct Rule {
  /// Why the rule exists: the GPU, what XeGPU can express, or a limit of ours.
  enum Basis { Hardware, Lowering, Limit };
  std::string name;
  Basis basis;
  KnobSet reads;
  /// Whether the rule holds. If not, and `why` is given, it says why there.
  std::function<bool(const Point &, std::string *why)> holds;
  /// Too slow to ask of every config. A space then also holds configs that
  /// break the rule, and whoever takes one out must check it.
  bool isOnDemand = false;
};

struct Violation {
  std::string rule, message;
  Rule::Basis basis;
};

/// A box of each output, and the workgroups of each launch that compute it.
struct OutputPiece {
  Shape origin, extent;
  std::vector<std::vector<std::array<int64_t, 3>>> workgroups;
};

class Kernel {
public:
  Kernel(Problem problem, Target target)
      : problem(std::move(problem)), target(std::move(target)) {}
  Kernel(const Kernel &) = delete;
  Kernel &operator=(const Kernel &) = delete;
  virtual ~Kernel() = default;

  const Problem problem;
  const Target target;
  std::vector<Knob> knobs;
  std::vector<Rule> rules;

  /// The kernel's tensors, of which at least one is an output.
  virtual std::vector<Tensor> tensors() const = 0;
  /// The useful arithmetic operations, without padding.
  virtual double operations() const = 0;
  /// The least time that a config's arithmetic takes at the target's peak.
  virtual double arithmeticBoundUs(const Point &) const;
  /// The bytes that any kernel must read: by default, all of every input.
  virtual double bytesRead() const;
  virtual std::map<std::string, Layout> layouts(const Point &) const = 0;
  /// The main tile sizes, as a short text for a table.
  virtual std::string summary(const Point &) const = 0;
  /// False if only its stored results are known, and not its cost.
  virtual bool canEstimate() const { return true; }
  /// Throws `InputError` if nothing says what the kernel should compute.
  virtual void checkVerifiable() const {}
  /// The launch values that the problem leaves out, and that were assumed. The
  /// code does not depend on them.
  virtual Strings assumedValues() const { return {}; }
  /// `binary` refines the estimate once the candidate is compiled.
  virtual Estimate estimate(const Point &,
                            const BinaryInfo *binary = nullptr) const = 0;
  /// The same, but a binary that `isRewritten` is priced by its counts alone.
  Estimate estimate(const Point &point,
                    const std::optional<BinaryInfo> &binary) const;
  /// The corners, edges and middle of the output, to verify a problem that is
  /// too large to run in full. Its outputs must then have one shape.
  virtual std::vector<OutputPiece> samplePieces(const Point &) const = 0;

  /// See `Rule::isOnDemand`. Such a kernel's estimates are slow too.
  bool hasRulesOnDemand() const;
  size_t knobIndex(const std::string &name) const;
  /// Knobs that `config` leaves out are `kUnset`.
  Point toPoint(const Config &config) const;
  Config toConfig(const Point &point) const;
  KnobSet unsetKnobs(const Point &point) const;
  /// Gives every unset knob its neutral value, where it has one.
  Point withNeutrals(Point point) const;
  /// Every broken rule among those whose knobs are all set.
  std::vector<Violation> violations(const Point &point) const;
  /// A stored config as a point, if it is complete and legal today.
  std::optional<Point> legalPoint(const Config &config) const;
};

} // namespace xetune
