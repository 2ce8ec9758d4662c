// The SPIR-V back end ends the process on bfloat. Arithmetic on it is gone by
// now, so what is left only moves bits, and this pass moves them as i16.
//
// Upstream: a pass that does the same is proposed in
// https://github.com/llvm/llvm-project/pull/138087
#include "codegen/compiler/llvm/Fixups.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace xetune {

static bool isBfloat(const llvm::Value *value) {
  return value->getType()->getScalarType()->isBFloatTy();
}

static Type *asIntegers(Type *type) {
  return type->getWithNewType(Type::getInt16Ty(type->getContext()));
}

void retypeBfloat(Function &function) {
  SmallVector<Instruction *> retyped;
  for (Instruction &inst : instructions(function)) {
    for (Use &operand : inst.operands())
      if (auto *constant = dyn_cast<Constant>(operand);
          constant && isBfloat(constant))
        operand.set(ConstantExpr::getBitCast(constant,
                                             asIntegers(constant->getType())));
    if (auto *step = dyn_cast<GetElementPtrInst>(&inst);
        step && step->getSourceElementType()->isBFloatTy()) {
      step->setSourceElementType(asIntegers(step->getSourceElementType()));
      step->setResultElementType(step->getSourceElementType());
    }
    if (isBfloat(&inst))
      retyped.push_back(&inst);
  }
  for (Instruction *inst : retyped) {
    inst->dropPoisonGeneratingFlags();
    inst->mutateType(asIntegers(inst->getType()));
  }

  for (Instruction &inst : make_early_inc_range(instructions(function)))
    if (isa<BitCastInst>(inst) &&
        inst.getType() == inst.getOperand(0)->getType()) {
      inst.replaceAllUsesWith(inst.getOperand(0));
      inst.eraseFromParent();
    }
}

} // namespace xetune
