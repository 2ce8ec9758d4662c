// Describes any kernel to the cost model, by counting its operations.
#include "codegen/custom/inspect/Flow.h"
#include "codegen/custom/inspect/Inspection.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <cmath>

using namespace mlir;

namespace xetune {
namespace {

/// What one subgroup does in all, but for `l2Bytes`, which is a workgroup's.
struct Totals {
  double dpas = 0, messages = 0, arithmetic = 0, l1Bytes = 0, l2Bytes = 0;
  double prefetches = 0;
};

} // namespace

/// How often an operation runs. A loop counts from 0 if its start is not a
/// constant, and once if its end or its step is not.
static double turnsOf(Operation *op) {
  double turns = 1;
  for (auto loop = op->getParentOfType<scf::ForOp>(); loop;
       loop = loop->getParentOfType<scf::ForOp>()) {
    std::optional<int64_t> end = getConstantIntValue(loop.getUpperBound());
    std::optional<int64_t> step = getConstantIntValue(loop.getStep());
    auto start = double(getConstantIntValue(loop.getLowerBound()).value_or(0));
    if (end && step && *step > 0)
      turns *= std::max(0.0, std::ceil((double(*end) - start) / double(*step)));
  }
  return turns;
}

static double elementsOf(const SpreadTile &tile, const Inspection &in) {
  // A compiler that infers layouts is taken to share a tile out evenly.
  if (in.level == KernelLevel::Workgroup && !tile.isForWorkgroup())
    return std::ceil(tile.subgroupElements() * kLanes / double(in.lanes()));
  return tile.subgroupElements() * (in.level == KernelLevel::Lane ? kLanes : 1);
}

static double bytesOf(const SpreadTile &tile, const Inspection &in) {
  return elementsOf(tile, in) * double(tile.bits) / 8;
}

static void addAccess(Totals &totals, double turns, const MemoryAccess &access,
                      const Inspection &in) {
  const SpreadTile &tile = access.tile;
  // A descriptor is the subgroup's at lane level too.
  double elements = access.isBlock() && in.level == KernelLevel::Lane
                        ? tile.subgroupElements()
                        : elementsOf(tile, in);
  double bytes = elements * double(tile.bits) / 8;
  double perMessage =
      access.isBlock() ? double(product(tile.instruction())) : kLanes;
  constexpr double kWidestScatter = 512;
  double messages = access.isBlock() || tile.shape.empty()
                        ? elements / perMessage
                        : std::ceil(bytes / kWidestScatter);
  totals.messages += turns * messages;
  if (access.kind == MemoryAccess::Prefetch) {
    totals.prefetches += turns * messages;
    return;
  }
  totals.l1Bytes += turns * bytes;
  if (access.kind == MemoryAccess::Load &&
      !argumentsBehind(access.place).empty())
    totals.l2Bytes += turns * (tile.isForWorkgroup()
                                   ? double(product(tile.shape) * tile.bits) / 8
                                   : bytes * double(in.lanes()) / kLanes);
}

/// A block holds what it carries and what it loads at once.
static double liveRegisters(const Inspection &in) {
  constexpr double kForAddresses = 16;
  double most = 0;
  in.kernel->walk([&](Block *block) {
    SmallVector<mlir::Value> held(block->getArguments());
    for (Operation &op : *block)
      if (MemoryAccess::of(&op))
        llvm::append_range(held, op.getResults());
    double bytes = 0;
    for (mlir::Value value : held)
      if (isa<VectorType>(value.getType()))
        bytes += bytesOf(SpreadTile(value), in);
    most = std::max(most, bytes / kRegisterBytes);
  });
  return most + kForAddresses;
}

void countWork(const Inspection &in, Instance &instance) {
  Work &work = instance.work;
  Dim3 grid = in.launch.workgroups();
  work.workgroups = double(grid[0] * grid[1] * grid[2]);
  work.subgroups = double(ceilDiv(in.lanes(), kLanes));
  work.grf = in.grf;
  work.liveRegisters = liveRegisters(in);

  Totals inLoops;
  Totals once;
  double operations = 0;
  in.kernel->walk([&](Operation *op) {
    double turns = turnsOf(op);
    work.steps = std::max(work.steps, turns);
    Totals &totals = turns > 1 ? inLoops : once;
    if (auto access = MemoryAccess::of(op))
      return addAccess(totals, turns, *access, in);
    bool dpas = isNamed(op, "xegpu.dpas");
    if (!dpas && !(op->hasTrait<OpTrait::Elementwise>() && op->getNumResults()))
      return;
    SpreadTile result(op->getResult(0));
    double each = turns * elementsOf(result, in);
    if (dpas) {
      SpreadTile a(op->getOperand(0));
      instance.dpasElementBytes =
          std::clamp<int64_t>(a.bits / 8, 1, instance.dpasElementBytes);
      int64_t depth = 256 / a.bits;
      int64_t k = a.shape.size() > 1 ? a.shape[1] : depth;
      work.dpasRows = double(std::min<int64_t>(result.instruction()[0], 8));
      totals.dpas += each * double(k) / double(depth * kLanes) / work.dpasRows;
      each *= 2 * double(k);
    } else {
      totals.arithmetic += std::max(turns, each / kLanes);
    }
    // At the peak rate of dpas, the count bounds the time from below. So it
    // leaves out a dpas that may not run; the rest is far slower than that
    // peak.
    if (!dpas || !op->getParentOfType<scf::IfOp>())
      operations += each;
  });
  instance.operations =
      std::max(1.0, operations * work.subgroups * work.workgroups);

  if (work.steps == 1)
    std::swap(inLoops, once);
  work.dpas = (inLoops.dpas + once.dpas) / work.steps;
  work.messages = inLoops.messages / work.steps;
  work.arithmetic = inLoops.arithmetic / work.steps;
  work.l1Bytes = (inLoops.l1Bytes + once.l1Bytes) / work.steps;
  work.l2Bytes = std::max(1.0, (inLoops.l2Bytes + once.l2Bytes) / work.steps);
  work.finalMessages = once.messages;
  work.finalArithmetic = once.arithmetic;
  // The prefetches before a loop say how many turns ahead its own are.
  double perStep = inLoops.prefetches / work.steps;
  work.streams[0] = {1, perStep > 0 ? std::max(1.0, once.prefetches / perStep)
                                    : 0};
  for (const Tensor &tensor : instance.signature.tensors) {
    if (tensor.access != Access::Write)
      work.memoryReadBytes += double(tensor.bytes());
    if (tensor.access != Access::Read)
      work.memoryWriteBytes += double(tensor.bytes());
  }
  work.memoryReadBytes = std::min(work.memoryReadBytes,
                                  work.l2Bytes * work.steps * work.workgroups);
}

} // namespace xetune
