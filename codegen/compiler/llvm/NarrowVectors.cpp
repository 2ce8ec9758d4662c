// The SPIR-V back end ends the process on a vector of more than 16 elements,
// and on bfloat. Both appear only while data moves from a block load or a
// gather to a dpas. LLVM's scalarizer would get past them, but Intel's compiler
// then keeps the loaded block in private memory. This pass follows each byte of
// a result back through the moves, and reads it from where it came.
//
// Upstream: https://github.com/llvm/llvm-project/issues/161856 for the back
// end. MLIR now splits such vectors itself; see
// https://github.com/llvm/llvm-project/pull/220360
#include "codegen/compiler/llvm/Fixups.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace xetune {
namespace {

/// One byte of a value.
struct Byte {
  llvm::Value *value;
  uint64_t index;
};

} // namespace

static bool isUnsupported(Type *type) {
  return type->getScalarType()->isBFloatTy() || isOddVector(type);
}

static uint64_t elementBytes(llvm::Value *value) {
  return value->getType()->getScalarSizeInBits() / 8;
}

/// Where a byte was before the instruction that defines it, if that instruction
/// only moves data.
static std::optional<Byte> moveBack(Byte byte) {
  uint64_t size = elementBytes(byte.value);
  if (size == 0)
    return std::nullopt; // A mask.
  uint64_t element = byte.index / size;
  uint64_t within = byte.index % size;
  if (auto *cast = dyn_cast<BitCastInst>(byte.value);
      cast && elementBytes(cast->getOperand(0)) > 0)
    return Byte{cast->getOperand(0), byte.index};
  if (auto *shuffle = dyn_cast<ShuffleVectorInst>(byte.value)) {
    uint64_t count = countOf(shuffle->getOperand(0)->getType());
    uint64_t picked = std::max(0, shuffle->getMaskValue(element));
    return Byte{shuffle->getOperand(picked / count),
                picked % count * size + within};
  }
  if (auto *insert = dyn_cast<InsertElementInst>(byte.value))
    if (auto *position = dyn_cast<ConstantInt>(insert->getOperand(2)))
      return position->getZExtValue() == element
                 ? Byte{insert->getOperand(1), within}
                 : Byte{insert->getOperand(0), byte.index};
  if (auto *extract = dyn_cast<ExtractElementInst>(byte.value))
    if (auto *position = dyn_cast<ConstantInt>(extract->getIndexOperand()))
      return Byte{extract->getVectorOperand(),
                  position->getZExtValue() * size + within};
  return std::nullopt;
}

static Byte originOf(Byte byte) {
  while (std::optional<Byte> earlier = moveBack(byte))
    byte = *earlier;
  return byte;
}

/// Loads part of what `load` read, at the same place in the program. The
/// address steps over the buffer's own element type, so that Intel's compiler
/// can keep the buffer in registers.
static llvm::Value *loadPart(LoadInst *load, uint64_t offset, Type *type) {
  IRBuilder<> builder(load);
  uint64_t size = elementBytes(load);
  Type *element = builder.getIntNTy(8 * size);
  llvm::Value *address = load->getPointerOperand();
  if (offset != 0)
    address = builder.CreateConstGEP1_64(element, address, offset / size);
  uint64_t count = type->getPrimitiveSizeInBits() / 8 / size;
  Type *loaded = count == 1 ? element : FixedVectorType::get(element, count);
  return builder.CreateBitCast(
      builder.CreateAlignedLoad(loaded, address,
                                commonAlignment(load->getAlign(), offset)),
      type);
}

/// The element that holds a byte, as an integer.
static llvm::Value *elementAround(IRBuilder<> &builder, Byte byte) {
  uint64_t size = elementBytes(byte.value);
  Type *integer = builder.getIntNTy(8 * size);
  auto *load = dyn_cast<LoadInst>(byte.value);
  if (load && isUnsupported(load->getType()))
    return loadPart(load, byte.index / size * size, integer);
  llvm::Value *element = byte.value;
  if (element->getType()->isVectorTy())
    element = builder.CreateExtractElement(element, byte.index / size);
  return builder.CreateBitCast(element, integer);
}

static size_t contiguousPrefix(ArrayRef<Byte> bytes) {
  size_t count = 1;
  while (count < bytes.size() && bytes[count].value == bytes[0].value &&
         bytes[count].index == bytes[0].index + count)
    ++count;
  return count;
}

static llvm::Value *assembleScalar(IRBuilder<> &builder, ArrayRef<Byte> bytes) {
  Type *integer = builder.getIntNTy(8 * bytes.size());
  llvm::Value *result = nullptr;
  for (size_t done = 0; done < bytes.size();) {
    uint64_t size = elementBytes(bytes[done].value);
    uint64_t skipped = bytes[done].index % size;
    size_t count =
        std::min(size - skipped, contiguousPrefix(bytes.slice(done)));
    llvm::Value *part = elementAround(builder, bytes[done]);
    if (skipped != 0)
      part = builder.CreateLShr(part, 8 * skipped);
    part = builder.CreateZExt(
        builder.CreateTrunc(part, builder.getIntNTy(8 * count)), integer);
    result = result
                 ? builder.CreateOr(result, builder.CreateShl(part, 8 * done))
                 : part;
    done += count;
  }
  return result;
}

static llvm::Value *rebuild(Instruction &result) {
  Type *type = result.getType();
  uint64_t size = elementBytes(&result);
  SmallVector<Byte> bytes;
  for (uint64_t i = 0; i < size * countOf(type); ++i)
    bytes.push_back(originOf({&result, i}));

  IRBuilder<> builder(&result);
  auto [first, offset] = bytes.front();
  if (contiguousPrefix(bytes) == bytes.size()) {
    if (first->getType()->getPrimitiveSizeInBits() == 8 * bytes.size() &&
        !isUnsupported(first->getType()))
      return builder.CreateBitCast(first, type);
    auto *load = dyn_cast<LoadInst>(first);
    if (load && offset % elementBytes(load) == 0 &&
        bytes.size() % elementBytes(load) == 0)
      return loadPart(load, offset, type);
  }

  llvm::Value *rebuilt = PoisonValue::get(type);
  for (uint64_t i = 0; i < countOf(type); ++i) {
    llvm::Value *element = builder.CreateBitCast(
        assembleScalar(builder, ArrayRef(bytes).slice(i * size, size)),
        type->getScalarType());
    rebuilt = type->isVectorTy()
                  ? builder.CreateInsertElement(rebuilt, element, i)
                  : element;
  }
  return rebuilt;
}

/// Intel's compiler would move each byte of a part of a small block, too.
static bool isPartOfByteBlock(Instruction &inst) {
  auto *part = isa<BitCastInst>(inst)
                   ? dyn_cast<ShuffleVectorInst>(inst.getOperand(0))
                   : nullptr;
  auto *load = part ? dyn_cast<LoadInst>(part->getOperand(0)) : nullptr;
  int first = 0;
  return load && elementBytes(load) == 1 &&
         isa<AllocaInst>(load->getPointerOperand()) &&
         part->isExtractSubvectorMask(first);
}

void narrowVectors(Function &function) {
  SmallVector<Instruction *> results;
  for (Instruction &inst : instructions(function))
    if (isa<BitCastInst, ShuffleVectorInst, ExtractElementInst>(inst) &&
        !isUnsupported(inst.getType()) &&
        (isUnsupported(inst.getOperand(0)->getType()) ||
         isPartOfByteBlock(inst)) &&
        moveBack({&inst, 0}))
      results.push_back(&inst);

  SmallVector<WeakTrackingVH> dead;
  for (Instruction *result : results) {
    result->replaceAllUsesWith(rebuild(*result));
    dead.emplace_back(result);
  }
  RecursivelyDeleteTriviallyDeadInstructions(dead);
}

} // namespace xetune
