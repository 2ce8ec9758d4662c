// An Intel GPU, as data. docs/targets.md explains each figure.
#pragma once

#include "space/BlockIo.h"
#include "space/CompilerSpec.h"
#include "space/ElementType.h"

#include <algorithm>
#include <map>
#include <vector>

namespace xetune {

/// A register holds one 32-bit value for each lane of a subgroup.
constexpr int64_t kRegisterBytes = 64;
/// No target has a register mode below this.
constexpr int64_t kFewestRegisters = 32;

/// A dpas, which multiplies up to `rows` x `depth` elements of `type` by
/// `depth` x `columns`.
struct MatrixInstruction {
  int64_t rows, columns, depth;
  ElementType type;

  bool operator==(const MatrixInstruction &) const = default;
};

/// The limits that decide which configs are legal.
struct Architecture {
  /// Targets that share it are siblings.
  std::string name;
  /// What MLIR's `#xevm.target` calls it.
  std::string chip;
  /// The numbers of registers that a thread may have, in ascending order.
  std::vector<int32_t> registerModes;
  std::vector<MatrixInstruction> matrixInstructions;
  /// An engine's threads share its registers, but it runs from `fewestThreads`
  /// to `mostThreads` in any mode.
  int64_t enginesPerCore, registersPerEngine, fewestThreads, mostThreads;
  int64_t maxWorkgroupLanes, slmKb;
  /// The largest block message, and the largest scattered one.
  int64_t blockRows, blockRowBytes, scatteredBytes;
  /// Whether block messages check their bounds by 32-bit word. A transforming
  /// load then spoils the last rows of a matrix, unless they fill such a word.
  bool checksBoundsByWord;

  int32_t fewestRegisters() const { return registerModes.front(); }
  int32_t mostRegisters() const { return registerModes.back(); }
  /// Of a thread in the largest mode.
  int64_t registerFileBytes() const { return mostRegisters() * kRegisterBytes; }

  /// Throws `InputError` if there is none for the type.
  const MatrixInstruction &matrixInstruction(ElementType type) const;

  int64_t threadsPerEngine(int64_t grf) const {
    return std::clamp(registersPerEngine / grf, fewestThreads, mostThreads);
  }
  int64_t threadsPerCore(int64_t grf) const {
    return enginesPerCore * threadsPerEngine(grf);
  }
  /// The largest workgroup, which must also fit on one core.
  int64_t maxSubgroups(int64_t grf) const;

  /// Whether the GPU has this message, and a built-in reaches it.
  bool has(const BlockMessage &message) const;
  /// Whether the message reads a matrix of this many rows correctly.
  bool suitsHeight(const BlockMessage &message, int64_t rows) const {
    return !checksBoundsByWord || message.op != BlockOp::ReadTransform ||
           rows * message.bits % 32 == 0;
  }
  /// Whether one message moves the tile, with the lane mapping of `messageFor`.
  bool moves(BlockOp op, int64_t bits, int64_t rows, int64_t columns) const;

  bool operator==(const Architecture &) const = default;
};

struct Target {
  std::string name, description, oclocDevice;
  std::vector<uint32_t> pciIds;
  Architecture architecture;
  double xeCores, clockMhz, dpasOpsPerClock, memoryGbPerS, memoryGb, l2Mb;
  double dpasEfficiency, memoryEfficiency, l1BytesPerClock, l2BytesPerClock;
  double messageClocks, l1LatencyNs, l2LatencyNs, memoryLatencyNs, launchUs;
  /// Whether the peaks are guesses, so that a time beyond them is no error.
  bool isGuessed;
  /// What compiles for it in this run. No target file says that.
  CompilerSpec compiler;

  Target with(CompilerSpec other) const {
    Target copy = *this;
    copy.compiler = std::move(other);
    return copy;
  }

  /// Operations per second on inputs of `elementBytes` bytes.
  double peakOps(int64_t elementBytes) const {
    return xeCores * clockMhz * 1e6 * dpasOpsPerClock * 2 /
           double(elementBytes);
  }
  bool operator==(const Target &) const = default;
};

/// A target file's keys and values. A list is its items joined by commas.
using TargetFields = std::map<std::string, std::string>;

/// The value of a figure that nobody has published.
constexpr const char *kUnknownFigure = "unknown";

/// Keys that `fields` leaves out come from its built-in architecture. The
/// default target stands in for an unknown figure, which makes a guessed
/// target.
Target makeTarget(TargetFields fields);

/// The fields of a built-in target to start from, for a GPU whose IP version
/// starts with `major`: the first one of the newest architecture that is no
/// newer. It keeps only the limits that its whole architecture has.
TargetFields nearestTargetFields(uint32_t major);
const TargetFields &builtInTargetFields(const std::string &name);

const std::vector<Target> &builtInTargets();
const Target &findTarget(const std::string &name);

/// The target when neither the user nor a GPU names one.
constexpr const char *kDefaultTarget = "b580";

} // namespace xetune
