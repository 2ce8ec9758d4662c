// For the passes that save instructions in loops.
#pragma once

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace xetune {

/// What LLVM can tell of a function, without a pass manager.
struct Analyses {
  explicit Analyses(llvm::Function &function)
      : dominators(function), loops(dominators), assumptions(function),
        names(function.getParent()->getTargetTriple()), library(names),
        evolution(function, library, assumptions, dominators, loops) {}

  llvm::DominatorTree dominators;
  llvm::LoopInfo loops;
  llvm::AssumptionCache assumptions;
  llvm::TargetLibraryInfoImpl names;
  llvm::TargetLibraryInfo library;
  llvm::ScalarEvolution evolution;
};

/// Declares the function if the module lacks it.
inline llvm::Value *callFunction(llvm::IRBuilder<> &builder,
                                 const std::string &name, llvm::Type *result,
                                 llvm::ArrayRef<llvm::Value *> operands) {
  using namespace llvm;
  auto types =
      map_to_vector(operands, [](auto *each) { return each->getType(); });
  auto *callee = cast<Function>(
      builder.GetInsertBlock()
          ->getModule()
          ->getOrInsertFunction(name, FunctionType::get(result, types, false))
          .getCallee());
  callee->setCallingConv(CallingConv::SPIR_FUNC);
  callee->setConvergent();
  CallInst *made = builder.CreateCall(callee, operands);
  made->setCallingConv(CallingConv::SPIR_FUNC);
  return made;
}

} // namespace xetune
