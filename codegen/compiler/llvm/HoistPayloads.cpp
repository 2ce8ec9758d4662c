// A block message takes its matrix and its place from a payload in a register.
// Intel's compiler builds a load's payload before a loop, but a prefetch's each
// time, with six moves. This pass builds one for all the prefetches of a
// matrix, through that compiler's own built-ins. It works round no fault of
// MLIR.
//
// Upstream: `visitCallInst` in Decompose2DBlockFuncs.cpp, of
// https://github.com/intel/intel-graphics-compiler
#include "codegen/compiler/llvm/Fixups.h"
#include "codegen/compiler/llvm/Loops.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace xetune {

/// The operands of a block message are its matrix's base, width, height and
/// pitch, and then a vector of its column and row.
constexpr unsigned kPlaceOperand = 4;

static llvm::Value *coordinateOf(CallInst *message, unsigned axis) {
  return findScalarElement(message->getArgOperand(kPlaceOperand), axis);
}

/// Moves a value out of the loop that has its user, if there is one.
static bool hoist(const LoopInfo &loops, CallInst *user, llvm::Value *value) {
  llvm::Loop *loop = loops.getLoopFor(user->getParent());
  bool changed = false;
  return !loop ||
         (loop->getLoopPreheader() && loop->makeLoopInvariant(value, changed));
}

/// A message can add this to a coordinate of its payload.
static std::optional<int64_t>
offsetBetween(ScalarEvolution &evolution, llvm::Value *from, llvm::Value *to) {
  constexpr unsigned kOffsetBits = 10;
  const auto *offset = dyn_cast<SCEVConstant>(
      evolution.getMinusSCEV(evolution.getSCEV(to), evolution.getSCEV(from)));
  if (!offset || !offset->getAPInt().isSignedIntN(kOffsetBits))
    return std::nullopt;
  return offset->getAPInt().getSExtValue();
}

/// Leaves to the message a constant that keeps the coordinate aligned, and that
/// leaves room for those of its neighbours.
static llvm::Value *withoutSmallConstant(llvm::Value *coordinate) {
  using namespace PatternMatch;
  llvm::Value *rest = nullptr;
  uint64_t constant = 0;
  bool isSum = match(coordinate, m_Add(m_Value(rest), m_ConstantInt(constant)));
  return isSum && constant <= 256 && constant % 4 == 0 ? rest : coordinate;
}

/// These prefetches differ only in their places.
static void sharePayload(Analyses &known, ArrayRef<CallInst *> prefetches) {
  constexpr int kCachedInL1AndL2 = 4;
  CallInst *first = prefetches.front();
  BlockMessage message = builtinOf<BlockMessage>(*first).value();
  Instruction *start = first;
  for (CallInst *each : prefetches) {
    llvm::Loop *loop = known.loops.getLoopFor(each->getParent());
    start = known.dominators.findNearestCommonDominator(
        start, loop ? loop->getLoopPreheader()->getTerminator() : each);
  }
  IRBuilder<> builder(start);
  SmallVector<llvm::Value *> fields = {
      builder.CreatePtrToInt(first->getArgOperand(0), builder.getInt64Ty())};
  for (unsigned size = 1; size < kPlaceOperand; ++size)
    fields.push_back(
        builder.CreateSub(first->getArgOperand(size), builder.getInt32(1)));
  // The coordinates that the payload keeps throughout, or null.
  std::array<llvm::Value *, 2> kept{};
  for (unsigned axis : {0, 1}) {
    llvm::Value *own = coordinateOf(first, axis);
    if (hoist(known.loops, first, own) &&
        known.dominators.dominates(own, start) &&
        all_of(prefetches, [&](CallInst *each) {
          return offsetBetween(known.evolution, own, coordinateOf(each, axis))
              .has_value();
        }))
      kept[axis] = own;
    fields.push_back(kept[axis] ? own : builder.getInt32(0));
  }
  fields.append({builder.getInt32(message.width * message.count),
                 builder.getInt32(message.height), builder.getInt32(1)});
  llvm::Value *payload =
      callFunction(builder, kCreatePayload, builder.getPtrTy(), fields);

  std::map<BasicBlock *, std::array<llvm::Value *, 2>> places;
  for (CallInst *prefetch : prefetches) {
    builder.SetInsertPoint(prefetch);
    auto &place = places.try_emplace(prefetch->getParent(), kept).first->second;
    SmallVector<llvm::Value *> operands = {payload};
    for (unsigned axis : {0, 1}) {
      llvm::Value *own = coordinateOf(prefetch, axis);
      auto offset = place[axis]
                        ? offsetBetween(known.evolution, place[axis], own)
                        : std::nullopt;
      if (!offset) {
        place[axis] = withoutSmallConstant(own);
        callFunction(builder, kMovePayload[axis], builder.getVoidTy(),
                     {payload, place[axis]});
        offset = offsetBetween(known.evolution, place[axis], own);
      }
      operands.push_back(builder.getInt32(uint32_t(offset.value())));
    }
    operands.push_back(builder.getInt32(kCachedInL1AndL2));
    callFunction(builder, payloadPrefetchOf(message), builder.getVoidTy(),
                 operands);
    prefetch->eraseFromParent();
  }
}

/// Such a loop, as attention's, is so long that it gains little, and may need
/// the payload's register.
static bool reducesAcrossLanes(const llvm::Loop *loop) {
  return any_of(loop->blocks(), [](BasicBlock *block) {
    return any_of(*block, builtinOf<LaneShuffle>);
  });
}

/// Intel's compiler keeps a load's coordinate in its payload only if it can
/// take that apart as a recurrence, or cannot look into it at all. So this
/// hides how one that a loop leaves alone is computed, but for its constant.
static void hideFixedCoordinates(const LoopInfo &loops, llvm::Loop &loop) {
  IRBuilder<> before(loop.getLoopPreheader()->getTerminator());
  llvm::Value *zero = nullptr;
  DenseMap<llvm::Value *, llvm::Value *> hidden;
  auto hide = [&](llvm::Value *own, auto &self) -> llvm::Value * {
    if (llvm::Value *known = hidden.lookup(own))
      return known;
    llvm::Value *rest = withoutSmallConstant(own);
    if (!zero)
      zero = before.CreateNeg(unknownZero(before, own->getType()));
    llvm::Value *made = rest == own
                            ? before.CreateXor(own, zero)
                            : before.CreateAdd(self(rest, self),
                                               cast<User>(own)->getOperand(1));
    return hidden[own] = made;
  };
  for (BasicBlock *block : loop.blocks())
    for (Instruction *inst : to_vector(make_pointer_range(*block))) {
      auto message = builtinOf<BlockMessage>(*inst);
      if (!message || message->op == BlockOp::Prefetch ||
          loops.getLoopFor(block) != &loop)
        continue;
      auto *load = cast<CallInst>(inst);
      for (unsigned axis : {0, 1})
        if (llvm::Value *own = coordinateOf(load, axis);
            isa_and_present<Instruction>(own) && hoist(loops, load, own))
          load->setArgOperand(
              kPlaceOperand,
              IRBuilder<>(load).CreateInsertElement(
                  load->getArgOperand(kPlaceOperand), hide(own, hide), axis));
    }
}

void hoistPayloads(Function &function) {
  Analyses known(function);
  SmallPtrSet<llvm::Loop *, 2> left;
  for (llvm::Loop *loop : known.loops.getLoopsInPreorder())
    if (reducesAcrossLanes(loop))
      left.insert(loop);
    else if (loop->getLoopPreheader())
      hideFixedCoordinates(known.loops, *loop);
  using Key = std::tuple<llvm::Value *, llvm::Value *, llvm::Value *,
                         llvm::Value *, llvm::Value *>;
  MapVector<Key, SmallVector<CallInst *>> alike;
  for (Instruction *inst :
       to_vector(make_pointer_range(instructions(function)))) {
    auto *call = dyn_cast<CallInst>(inst);
    auto message = builtinOf<BlockMessage>(*inst);
    if (!message || message->op != BlockOp::Prefetch ||
        !messageFor(message->op, message->bits, message->height,
                    message->width * message->count) ||
        !coordinateOf(call, 0) || !coordinateOf(call, 1) ||
        left.contains(known.loops.getLoopFor(inst->getParent())))
      continue;
    Use *matrix = call->arg_begin();
    if (std::all_of(matrix, matrix + kPlaceOperand, [&](llvm::Value *each) {
          return hoist(known.loops, call, each);
        }))
      alike[{call->getCalledOperand(), matrix[0], matrix[1], matrix[2],
             matrix[3]}]
          .push_back(call);
  }
  for (const auto &[key, prefetches] : alike)
    if (prefetches.size() > 1 ||
        known.loops.getLoopFor(prefetches[0]->getParent()))
      sharePayload(known, prefetches);
}

} // namespace xetune
