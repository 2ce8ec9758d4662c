// SPIR-V has vectors of 2, 3, 4, 8 and 16 elements. On other lengths the back
// end emits invalid code, or ends the process. LLVM's scalarizer would split
// every vector, a dpas's operands too, which Intel's compiler then keeps in
// private memory. This pass splits the odd ones alone.
//
// Upstream: https://github.com/llvm/llvm-project/issues/161856
#include "codegen/compiler/llvm/Fixups.h"
#include "space/Error.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace xetune {

bool isOddVector(Type *type) {
  auto *vector = dyn_cast<FixedVectorType>(type);
  return vector &&
         !is_contained({2U, 3U, 4U, 8U, 16U}, vector->getNumElements());
}

unsigned countOf(Type *type) {
  auto *vector = dyn_cast<FixedVectorType>(type);
  return vector ? vector->getNumElements() : 1;
}

namespace {

class Splitter {
public:
  explicit Splitter(LLVMContext &context) : builder(context) {}
  void split(Instruction &inst);
  void finish();

private:
  /// A scalar stands for each of its elements.
  llvm::Value *element(llvm::Value *value, unsigned index);
  llvm::Value *isIndex(llvm::Value *position, unsigned index);
  llvm::Value *reinterpreted(BitCastInst &cast, unsigned index);
  std::pair<llvm::Value *, Align> addressOf(Instruction &access,
                                            unsigned index);
  llvm::Value *compute(Instruction &inst, unsigned index);

  IRBuilder<> builder;
  DenseMap<llvm::Value *, SmallVector<llvm::Value *>> elements;
  SmallVector<Instruction *> replaced;
};

} // namespace

llvm::Value *Splitter::element(llvm::Value *value, unsigned index) {
  if (auto found = elements.find(value); found != elements.end())
    return found->second[index];
  return value->getType()->isVectorTy()
             ? builder.CreateExtractElement(value, index)
             : value;
}

llvm::Value *Splitter::isIndex(llvm::Value *position, unsigned index) {
  return builder.CreateICmpEQ(position,
                              ConstantInt::get(position->getType(), index));
}

llvm::Value *Splitter::reinterpreted(BitCastInst &cast, unsigned index) {
  unsigned from = cast.getSrcTy()->getScalarSizeInBits();
  unsigned to = cast.getType()->getScalarSizeInBits();
  llvm::Value *result = nullptr;
  for (unsigned done = 0; done < to; done += from) {
    unsigned bit = index * to + done;
    llvm::Value *part = builder.CreateBitCast(
        element(cast.getOperand(0), bit / from), builder.getIntNTy(from));
    if (bit % from != 0)
      part = builder.CreateLShr(part, bit % from);
    part = builder.CreateZExtOrTrunc(part, builder.getIntNTy(to));
    result =
        result ? builder.CreateOr(result, builder.CreateShl(part, done)) : part;
  }
  return builder.CreateBitCast(result, cast.getType()->getScalarType());
}

std::pair<llvm::Value *, Align> Splitter::addressOf(Instruction &access,
                                                    unsigned index) {
  Type *type = getLoadStoreType(&access)->getScalarType();
  llvm::Value *start = getLoadStorePointerOperand(&access);
  return {index == 0 ? start : builder.CreateConstGEP1_64(type, start, index),
          commonAlignment(getLoadStoreAlignment(&access),
                          index * type->getScalarSizeInBits() / 8)};
}

llvm::Value *Splitter::compute(Instruction &inst, unsigned index) {
  Type *scalar = inst.getType()->getScalarType();
  auto choose = [&](llvm::Value *condition, llvm::Value *yes, llvm::Value *no) {
    if (auto *known = dyn_cast<ConstantInt>(condition))
      return known->isOne() ? yes : no;
    return builder.CreateSelect(condition, yes, no);
  };
  if (isa<LoadInst, StoreInst>(inst)) {
    auto [address, alignment] = addressOf(inst, index);
    if (isa<LoadInst>(inst))
      return builder.CreateAlignedLoad(scalar, address, alignment);
    return builder.CreateAlignedStore(element(inst.getOperand(0), index),
                                      address, alignment);
  }
  if (auto *cast = dyn_cast<BitCastInst>(&inst))
    return reinterpreted(*cast, index);
  if (auto *shuffle = dyn_cast<ShuffleVectorInst>(&inst)) {
    unsigned count = countOf(inst.getOperand(0)->getType());
    unsigned picked = std::max(0, shuffle->getMaskValue(index));
    return element(inst.getOperand(picked / count), picked % count);
  }
  if (isa<InsertElementInst>(inst))
    return choose(isIndex(inst.getOperand(2), index), inst.getOperand(1),
                  element(inst.getOperand(0), index));
  if (isa<ExtractElementInst>(inst)) {
    llvm::Value *result = element(inst.getOperand(0), 0);
    for (unsigned i = 1; i < countOf(inst.getOperand(0)->getType()); ++i)
      result = choose(isIndex(inst.getOperand(1), i),
                      element(inst.getOperand(0), i), result);
    return result;
  }
  if (isa<PHINode>(inst))
    return builder.CreatePHI(scalar, inst.getNumOperands());

  auto elementsOf = [&](auto values) {
    return map_to_vector(
        values, [&](llvm::Value *operand) { return element(operand, index); });
  };
  if (auto *call = dyn_cast<IntrinsicInst>(&inst);
      call && inst.getType()->isVectorTy())
    return builder.CreateIntrinsic(scalar, call->getIntrinsicID(),
                                   elementsOf(call->args()));
  if (!isa<BinaryOperator, UnaryOperator, CmpInst, SelectInst, CastInst,
           FreezeInst>(inst))
    throw CandidateError(Status::CompileError,
                         std::string("an LLVM ") + inst.getOpcodeName() +
                             " takes a vector whose length SPIR-V lacks");
  Instruction *copy = inst.clone();
  copy->mutateType(scalar);
  for (auto [use, operand] :
       zip_equal(copy->operands(), elementsOf(inst.operand_values())))
    use.set(operand);
  return builder.Insert(copy);
}

void Splitter::split(Instruction &inst) {
  builder.SetInsertPoint(&inst);
  Type *type = isa<StoreInst>(inst) ? getLoadStoreType(&inst) : inst.getType();
  SmallVector<llvm::Value *> parts;
  for (unsigned i = 0; i < countOf(type); ++i)
    parts.push_back(compute(inst, i));
  replaced.push_back(&inst);
  if (isOddVector(type)) {
    elements[&inst] = std::move(parts);
    return;
  }
  llvm::Value *whole = PoisonValue::get(type);
  for (auto [i, part] : enumerate(parts))
    whole =
        type->isVectorTy() ? builder.CreateInsertElement(whole, part, i) : part;
  inst.replaceAllUsesWith(whole);
}

void Splitter::finish() {
  for (Instruction *inst : replaced)
    if (auto *phi = dyn_cast<PHINode>(inst))
      for (auto [value, block] : zip(phi->incoming_values(), phi->blocks()))
        for (unsigned i = 0; i < countOf(phi->getType()); ++i)
          cast<PHINode>(element(phi, i))->addIncoming(element(value, i), block);
  for_each(replaced, std::mem_fn(&Instruction::dropAllReferences));
  for (Instruction *inst : replaced)
    inst->eraseFromParent();
}

void splitOddVectors(Function &function) {
  auto isOdd = [](llvm::Value *value) { return isOddVector(value->getType()); };
  Splitter splitter(function.getContext());
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
    for (Instruction &inst : *block)
      if (isOdd(&inst) || any_of(inst.operand_values(), isOdd))
        splitter.split(inst);
  splitter.finish();
}

} // namespace xetune
