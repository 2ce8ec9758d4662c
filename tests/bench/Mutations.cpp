#include "tests/bench/Mutations.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/ObjectFile.h"

using namespace llvm;

namespace xetune {

using Random = std::mt19937_64;
/// Makes the change, and says what it was.
using Edit = std::function<std::string(Random &)>;

static std::unique_ptr<Module> parse(const std::string &bitcode,
                                     LLVMContext &context) {
  return cantFail(parseBitcodeFile(MemoryBufferRef(bitcode, ""), context));
}

static bool isDpas(const Instruction &inst) {
  const auto *call = dyn_cast<CallInst>(&inst);
  return call && call->getCalledFunction()->getName().contains("matrix_mad");
}

/// Passes the instruction's result through `change`, for all of its users.
static void wrap(Instruction &inst,
                 function_ref<Value *(IRBuilder<> &, Value *)> change) {
  auto uses = to_vector(make_pointer_range(inst.uses()));
  IRBuilder<> builder(inst.getParent(), *inst.getInsertionPointAfterDef());
  Value *changed = change(builder, &inst);
  for (Use *use : uses)
    use->set(changed);
}

static Value *clearBits(IRBuilder<> &b, Value *value, uint64_t bits) {
  Type *type = value->getType();
  unsigned width = type->getScalarSizeInBits();
  Type *words = type->getWithNewType(b.getIntNTy(width));
  return b.CreateBitCast(
      b.CreateAnd(b.CreateBitCast(value, words),
                  ConstantInt::get(words, ~APInt(width, bits))),
      type);
}

/// Changes a constant operand; of a vector, one element.
static Edit editConstant(Instruction &inst, unsigned operand,
                         APInt (*change)(const APInt &, Random &)) {
  auto *constant = dyn_cast<Constant>(inst.getOperand(operand));
  if (!constant || !constant->getType()->isIntOrIntVectorTy())
    return nullptr;
  return [=, &inst](Random &random) {
    auto *vector = dyn_cast<FixedVectorType>(constant->getType());
    SmallVector<Constant *> elements;
    for (unsigned i = 0; i < (vector ? vector->getNumElements() : 1); ++i)
      elements.push_back(vector ? constant->getAggregateElement(i) : constant);
    Constant *&element = elements[random() % elements.size()];
    APInt value = change(element->getUniqueInteger(), random);
    element = ConstantInt::get(inst.getContext(), value);
    inst.setOperand(operand, vector ? ConstantVector::get(elements) : element);
    return "a constant becomes " + std::to_string(value.getSExtValue());
  };
}

static APInt offByOne(const APInt &value, Random &random) {
  return value.isZero() || random() % 2 ? value + 1 : value - 1;
}

/// Stays in range wherever the range is even.
static APInt neighbour(const APInt &value, Random &) { return value ^ 1; }

static Edit wrongIndex(Instruction &inst) {
  if (auto *shuffle = dyn_cast<ShuffleVectorInst>(&inst))
    return [=](Random &random) {
      SmallVector<int> mask(shuffle->getShuffleMask());
      auto *source = cast<FixedVectorType>(shuffle->getOperand(0)->getType());
      int &picked = mask[random() % mask.size()];
      picked = (picked + 1) % int(source->getNumElements());
      shuffle->setShuffleMask(mask);
      return "one element comes from " + std::to_string(picked);
    };
  if (isa<ExtractElementInst, InsertElementInst>(inst))
    return editConstant(inst, inst.getNumOperands() - 1, neighbour);
  if (is_contained({Instruction::Add, Instruction::Sub, Instruction::Mul,
                    Instruction::UDiv, Instruction::URem},
                   inst.getOpcode()) ||
      isa<ICmpInst>(inst))
    return editConstant(inst, 1, offByOne);
  return nullptr;
}

static Edit wrongShift(Instruction &inst) {
  return inst.isShift() ? editConstant(inst, 1, neighbour) : nullptr;
}

static bool holdsNumbers(const Instruction &inst) {
  Type *type = inst.getType();
  return !inst.use_empty() &&
         (type->isFPOrFPVectorTy() || type->isIntOrIntVectorTy()) &&
         type->getScalarSizeInBits() >= 8;
}

static Edit wrongMask(Instruction &inst) {
  if (inst.isBitwiseLogicOp())
    return editConstant(inst, 1, [](const APInt &value, Random &random) {
      unsigned width = value.getBitWidth();
      return value ^ APInt::getOneBitSet(width, random() % width);
    });
  if (auto *select = dyn_cast<SelectInst>(&inst))
    return [=](Random &random) {
      bool always = random() % 2;
      select->setCondition(
          ConstantInt::getBool(select->getCondition()->getType(), always));
      return always ? "always true" : "always false";
    };
  if (!isa<LoadInst>(inst) || !holdsNumbers(inst))
    return nullptr;
  return [&inst](Random &random) {
    unsigned bit = random() % inst.getType()->getScalarSizeInBits();
    wrap(inst, [&](IRBuilder<> &b, Value *value) {
      return clearBits(b, value, uint64_t{1} << bit);
    });
    return "bit " + std::to_string(bit) + " is cleared";
  };
}

static Edit droppedTerm(Instruction &inst) {
  auto *intrinsic = dyn_cast<IntrinsicInst>(&inst);
  bool multipliesAndAdds =
      isDpas(inst) ||
      (intrinsic && is_contained({Intrinsic::fma, Intrinsic::fmuladd},
                                 intrinsic->getIntrinsicID()));
  if (!multipliesAndAdds && !is_contained({Instruction::FAdd, Instruction::FSub,
                                           Instruction::Add, Instruction::Sub},
                                          inst.getOpcode()))
    return nullptr;
  return [=, &inst](Random &random) {
    unsigned kept = multipliesAndAdds ? 2 : random() % 2;
    inst.replaceAllUsesWith(inst.getOperand(kept));
    return "only operand " + std::to_string(kept) + " is kept";
  };
}

static Edit narrowerType(Instruction &inst) {
  Type *type = inst.getType();
  Type *element = type->getScalarType();
  bool computes = isa<BinaryOperator, LoadInst, CallInst>(inst);
  if (!computes || !holdsNumbers(inst) || element->isIntegerTy(8) ||
      element->isIntegerTy(64))
    return nullptr;
  return [=, &inst](Random &random) {
    std::string narrow;
    wrap(inst, [&](IRBuilder<> &b, Value *value) {
      if (unsigned half = element->getScalarSizeInBits() / 2;
          element->isIntegerTy()) {
        narrow = "i" + std::to_string(half);
        return b.CreateSExt(
            b.CreateTrunc(value, type->getWithNewBitWidth(half)), type);
      }
      if (element->isFloatTy() && random() % 2) {
        narrow = "f16";
        return b.CreateFPExt(
            b.CreateFPTrunc(value, type->getWithNewType(b.getHalfTy())), type);
      }
      narrow = "bf16";
      return clearBits(b, value, element->isFloatTy() ? 0xFFFF : 0b111);
    });
    return "it goes through " + narrow;
  };
}

std::optional<Mutant> mutate(const std::string &bitcode, Mutation kind,
                             Random &random) {
  constexpr std::array kEdits = {wrongIndex, wrongShift, wrongMask, droppedTerm,
                                 narrowerType};
  LLVMContext context;
  std::unique_ptr<Module> module = parse(bitcode, context);
  StripDebugInfo(*module);
  std::vector<std::pair<Instruction *, Edit>> sites;
  for (Function &function : *module)
    for (Instruction &inst : instructions(function))
      if (Edit edit = kEdits[size_t(kind)](inst))
        sites.emplace_back(&inst, edit);
  if (sites.empty())
    return std::nullopt;

  const auto &[inst, edit] = sites[random() % sites.size()];
  Mutant mutant;
  raw_string_ostream(mutant.description) << *inst;
  mutant.description += ": " + edit(random);
  raw_string_ostream out(mutant.code);
  WriteBitcodeToFile(*module, out);
  return mutant;
}

std::optional<Mutant> flipBit(std::string zebin, std::mt19937_64 &random) {
  auto elf = llvm::cantFail(llvm::object::ObjectFile::createELFObjectFile(
      llvm::MemoryBufferRef(zebin, "zebin")));
  std::vector<llvm::StringRef> kernels;
  for (llvm::object::SectionRef section : elf->sections())
    if (section.isText()) // Zeros pad a kernel.
      kernels.push_back(llvm::cantFail(section.getContents()).rtrim('\0'));
  llvm::StringRef code = kernels[random() % kernels.size()];
  size_t bit = random() % (code.size() * 8);
  zebin[code.data() - zebin.data() + bit / 8] ^= char(1 << bit % 8);
  return Mutant{zebin, "bit " + std::to_string(bit % 8) + " of byte " +
                           std::to_string(bit / 8)};
}

bool hasFloatArithmetic(const std::string &bitcode) {
  LLVMContext context;
  std::unique_ptr<Module> module = parse(bitcode, context);
  return any_of(*module, [](Function &function) {
    return any_of(instructions(function), [](Instruction &inst) {
      return isDpas(inst) || isa<FCmpInst, FPExtInst, FPTruncInst>(inst) ||
             (isa<BinaryOperator>(inst) && inst.getType()->isFPOrFPVectorTy());
    });
  });
}

} // namespace xetune
