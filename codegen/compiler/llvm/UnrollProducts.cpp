// Intel's compiler unrolls a loop whose length it knows. If it does so whole,
// it builds a payload for each message, and otherwise it moves a prefetch's
// place in each copy. This pass hides the length of a matmul's loop from it. If
// that loop only loads and multiplies, the pass first unrolls it a little, so
// that HoistPayloads can give the copies constant offsets. A hint on the loop
// would do, but LLVM 22's SPIR-V back end drops those.
//
// Upstream: SPIRVStructurizer.cpp, which writes them only for shaders.
#include "codegen/compiler/llvm/Fixups.h"
#include "codegen/compiler/llvm/Loops.h"

#include "llvm/Analysis/SimplifyQuery.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopRotationUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"

using namespace llvm;

namespace xetune {
namespace {

struct Body {
  unsigned products = 0;
  /// Whether it computes with the elements, besides multiplying them.
  bool computes = false;
  bool prefetches = false;
};

} // namespace

/// It has no products unless all else that it calls is a message to a matrix
/// that stays the same, a barrier or an fma.
static Body bodyOf(llvm::Loop &loop) {
  Body body;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &inst : make_early_inc_range(*block)) {
      auto *call = dyn_cast<CallInst>(&inst);
      body.computes |=
          inst.isBitwiseLogicOp() || isa<IntrinsicInst, SelectInst>(inst);
      if (!call || call->getIntrinsicID() == Intrinsic::fma)
        continue;
      auto message = builtinOf<BlockMessage>(inst);
      bool changed = false;
      if (call->getIntrinsicID() || builtinOf<LaneShuffle>(inst) ||
          (message && !loop.makeLoopInvariant(call->getArgOperand(0), changed)))
        return {};
      body.prefetches |= message && message->op == BlockOp::Prefetch;
      body.products += builtinOf<MatrixMad>(inst).has_value();
    }
  return body;
}

static void hideLength(llvm::Loop &loop) {
  BasicBlock *exiting = loop.getExitingBlock();
  auto *test = exiting
                   ? dyn_cast<ICmpInst>(exiting->getTerminator()->getOperand(0))
                   : nullptr;
  if (!test || !loop.isLoopInvariant(test->getOperand(1)))
    return;
  IRBuilder<> builder(loop.getLoopPreheader()->getTerminator());
  llvm::Value *bound = test->getOperand(1);
  test->setOperand(
      1, builder.CreateAdd(bound, unknownZero(builder, bound->getType())));
}

void unrollProducts(Function &function) {
  constexpr unsigned kMostCopies = 4, kLongLoop = 128, kMostProducts = 128,
                     kMostInHeader = 16;
  Analyses known(function);
  TargetTransformInfo costs(function.getDataLayout());
  for (llvm::Loop *loop : known.loops.getLoopsInPreorder()) {
    // This counts the last test too, and is 0 if it is not known.
    unsigned trips = known.evolution.getSmallConstantTripCount(loop);
    if (!loop->isInnermost() || !loop->isLoopSimplifyForm() ||
        (0 < trips && trips < 4))
      continue;
    Body body = bodyOf(*loop);
    // Four steps that only load and multiply are cheapest with no loop at all,
    // and a long loop without prefetches loses nothing to Intel's unrolling.
    bool isBestLeft =
        (0 < trips && trips <= 5) || (trips > kLongLoop && !body.prefetches);
    if (body.products == 0 || (!body.computes && isBestLeft))
      continue;
    unsigned copies =
        std::min({kMostCopies, kMostProducts / body.products, trips / 4});
    formLCSSA(*loop, known.dominators, &known.loops, &known.evolution);
    if (!body.computes && copies > 1)
      UnrollLoop(loop, {.Count = copies, .Force = true}, &known.loops,
                 &known.evolution, &known.dominators, &known.assumptions,
                 &costs, nullptr,
                 /*PreserveLCSSA=*/true);
    // With its test at the end, a turn takes one jump and not two.
    LoopRotation(loop, &known.loops, &costs, &known.assumptions,
                 &known.dominators, &known.evolution, nullptr,
                 function.getDataLayout(), /*RotationOnly=*/true, kMostInHeader,
                 /*IsUtilMode=*/true);
    hideLength(*loop);
  }
  for (BasicBlock &block : make_early_inc_range(function))
    MergeBlockIntoPredecessor(&block);
}

} // namespace xetune
