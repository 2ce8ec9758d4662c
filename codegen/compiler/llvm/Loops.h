// For the passes that save instructions in loops.
#pragma once

#include "codegen/compiler/Builtins.h"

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

/// The built-in that an instruction calls, if it is one of that kind.
template <typename Kind>
std::optional<Kind> builtinOf(const llvm::Instruction &inst) {
  const auto *call = llvm::dyn_cast<llvm::CallInst>(&inst);
  if (!call)
    return std::nullopt;
  // A loop has hundreds of calls, of few functions.
  static thread_local llvm::StringMap<std::optional<Builtin>> parsed;
  llvm::StringRef name = call->getCalledOperand()->getName();
  auto [entry, isNew] = parsed.try_emplace(name);
  std::optional<Builtin> &builtin = entry->second;
  if (isNew)
    builtin = parseBuiltin(name);
  const Kind *kind = builtin ? std::get_if<Kind>(&*builtin) : nullptr;
  return kind ? std::optional(*kind) : std::nullopt;
}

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

/// The top bit of a workgroup's id. It is 0, which Intel's compiler cannot
/// tell.
inline llvm::Value *unknownZero(llvm::IRBuilder<> &builder, llvm::Type *type) {
  llvm::Value *id = callFunction(builder, "_Z12get_group_idj",
                                 builder.getInt64Ty(), {builder.getInt32(0)});
  return builder.CreateZExtOrTrunc(builder.CreateLShr(id, 31), type);
}

} // namespace xetune
