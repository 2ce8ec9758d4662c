#include "measure/cpu/Normalize.h"

#include "codegen/compiler/Builtins.h"
#include "space/Error.h"
#include "space/Layout.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace xetune {

[[noreturn]] static void refuse(const std::string &what) {
  throw CandidateError(Status::CompileError,
                       cat("the cpu device cannot run ", what,
                           "; verify this kernel with --device opencl"));
}

static SmallVector<CallInst *> callsIn(Function &function) {
  SmallVector<CallInst *> calls;
  for (Instruction &inst : instructions(function))
    if (auto *call = dyn_cast<CallInst>(&inst))
      calls.push_back(call);
  return calls;
}

static void inlineCalls(Function &kernel) {
  constexpr int kMostDepth = 32;
  for (int depth = 0; depth < kMostDepth; ++depth) {
    bool found = false;
    for (CallInst *call : callsIn(kernel))
      if (Function *callee = call->getCalledFunction();
          callee && !callee->isDeclaration()) {
        InlineFunctionInfo unused;
        found |= InlineFunction(*call, unused).isSuccess();
      }
    if (!found)
      return;
  }
}

/// OpenCL's math functions, exact or native, under either of their manglings.
static llvm::Value *mathFunction(IRBuilder<> &b, CallInst &call,
                                 StringRef name) {
  name.consume_front("__spirv_ocl_");
  name.consume_front("native_");
  SmallVector<llvm::Value *> operands(call.args());
  if (operands.empty() || !call.getType()->isFPOrFPVectorTy())
    return nullptr;
  if (name == "divide" && operands.size() == 2)
    return b.CreateFDiv(operands[0], operands[1]);
  if (name == "recip" || name == "rsqrt")
    return b.CreateFDiv(
        ConstantFP::get(call.getType(), 1),
        name == "recip" ? operands[0]
                        : b.CreateUnaryIntrinsic(Intrinsic::sqrt, operands[0]));
  static const DenseMap<StringRef, StringRef> otherwise = {
      {"powr", "pow"}, {"fmax", "maxnum"}, {"fmin", "minnum"}};
  Intrinsic::ID id = Intrinsic::lookupIntrinsicID(
      cat("llvm.", otherwise.lookup_or(name, name)));
  if (id == Intrinsic::not_intrinsic)
    return nullptr;
  return b.CreateIntrinsic(call.getType(), id, operands);
}

/// Intel's conversions between narrow floats, such as `hf8tohf_16`. Each is a
/// lookup in a table of every value.
static llvm::Value *conversion(IRBuilder<> &b, CallInst &call, StringRef name) {
  static const DenseMap<StringRef, const fltSemantics *> formats = {
      {"hf8", &APFloat::Float8E4M3FN()},
      {"bf8", &APFloat::Float8E5M2()},
      {"hf", &APFloat::IEEEhalf()},
      {"bf", &APFloat::BFloat()},
      {"f", &APFloat::IEEEsingle()}};
  auto [source, target] = name.split('_').first.split("to");
  const fltSemantics *from = formats.lookup(source);
  const fltSemantics *to = formats.lookup(target);
  auto *type = dyn_cast<FixedVectorType>(call.getType());
  if (!from || !to || !type || call.arg_size() != 1 || name.contains("sat"))
    return nullptr;
  if (source == "f" && target == "bf")
    return b.CreateBitCast(
        b.CreateFPTrunc(call.getArgOperand(0),
                        type->getWithNewType(b.getBFloatTy())),
        type);
  unsigned fromBits = APFloat::getSizeInBits(*from);
  if (fromBits > 16)
    return nullptr;

  SmallVector<Constant *> entries;
  for (uint64_t code = 0; code < uint64_t{1} << fromBits; ++code) {
    APFloat value(*from, APInt(fromBits, code));
    bool isInexact = false;
    value.convert(*to, RoundingMode::NearestTiesToEven, &isInexact);
    entries.push_back(b.getInt(value.bitcastToAPInt()));
  }
  Type *entry = entries.front()->getType();
  auto *array = ArrayType::get(entry, entries.size());
  auto *table = cast<GlobalVariable>(
      call.getModule()->getOrInsertGlobal(cat("table.", name), array));
  table->setInitializer(ConstantArray::get(array, entries));
  llvm::Value *codes = b.CreateBitCast(
      call.getArgOperand(0), type->getWithNewType(b.getIntNTy(fromBits)));
  llvm::Value *result = PoisonValue::get(type->getWithNewType(entry));
  for (unsigned i = 0; i < type->getNumElements(); ++i) {
    llvm::Value *code =
        b.CreateZExt(b.CreateExtractElement(codes, i), b.getInt64Ty());
    result = b.CreateInsertElement(
        result, b.CreateLoad(entry, b.CreateGEP(entry, table, code)), i);
  }
  return b.CreateBitCast(result, type);
}

static llvm::Value *laneOf(IRBuilder<> &b) {
  return b.CreateCall(b.GetInsertBlock()->getModule()->getOrInsertFunction(
      "_Z22get_sub_group_local_id", b.getInt32Ty()));
}

/// Lane l of a 1-D block has the elements l, l + 16 and so on.
static llvm::Value *rowAccess(IRBuilder<> &b, CallInst &call, bool isWrite) {
  Type *moved = isWrite ? call.getArgOperand(1)->getType() : call.getType();
  Type *element = moved->getScalarType();
  auto *vector = dyn_cast<FixedVectorType>(moved);
  llvm::Value *lane = laneOf(b);
  llvm::Value *result = PoisonValue::get(moved);
  for (unsigned i = 0; i < (vector ? vector->getNumElements() : 1); ++i) {
    llvm::Value *address =
        b.CreateGEP(element, call.getArgOperand(0),
                    b.CreateAdd(lane, b.getInt32(i * kLanes)));
    if (isWrite)
      b.CreateStore(vector ? b.CreateExtractElement(call.getArgOperand(1), i)
                           : call.getArgOperand(1),
                    address);
    else if (llvm::Value *loaded = b.CreateLoad(element, address); vector)
      result = b.CreateInsertElement(result, loaded, i);
    else
      result = loaded;
  }
  return result;
}

/// SPV_INTEL_subgroup_bitcast_shuffle, between a vector and an integer of its
/// size. Of all the lanes' elements, lane l's vector has l, l + 16 and so on,
/// and its integer has neighbours.
static llvm::Value *bitcastShuffle(IRBuilder<> &b, CallInst &call) {
  llvm::Value *given = call.getArgOperand(0);
  bool packs = given->getType()->isVectorTy();
  if (packs == call.getType()->isVectorTy())
    return nullptr;
  auto *vector = cast<FixedVectorType>((packs ? given : &call)->getType());
  Type *whole = (packs ? &call : given)->getType();
  unsigned count = vector->getNumElements();
  llvm::Value *lane = laneOf(b);
  FunctionCallee shuffle = call.getModule()->getOrInsertFunction(
      cat("_Z17sub_group_shuffle_", whole->getScalarSizeInBits()), whole, whole,
      b.getInt32Ty());
  llvm::Value *lanes = b.getInt32(kLanes);
  llvm::Value *length = b.getInt32(count);
  llvm::Value *result = PoisonValue::get(vector);
  for (unsigned i = 0; i < count; ++i) {
    llvm::Value *number =
        packs ? b.CreateAdd(b.CreateMul(lane, length), b.getInt32(i))
              : b.CreateAdd(lane, b.getInt32(i * kLanes));
    llvm::Value *theirs =
        b.CreateCall(shuffle, {b.CreateBitCast(given, whole),
                               packs ? b.CreateURem(number, lanes)
                                     : b.CreateUDiv(number, length)});
    llvm::Value *element = b.CreateExtractElement(
        b.CreateBitCast(theirs, vector),
        packs ? b.CreateUDiv(number, lanes) : b.CreateURem(number, length));
    result = b.CreateInsertElement(result, element, i);
  }
  return b.CreateBitCast(result, call.getType());
}

static void replaceCall(CallInst &call) {
  Function *callee = call.getCalledFunction();
  if (!callee)
    refuse("an indirect call");
  if (call.isLifetimeStartOrEnd()) {
    call.eraseFromParent();
    return;
  }
  bool isHint = callee->getIntrinsicID() == Intrinsic::ptr_annotation;
  bool isIntels = callee->getName().starts_with("llvm.genx.");
  if (!isHint && !isIntels &&
      (callee->isIntrinsic() || parseBuiltin(callee->getName())))
    return;
  IRBuilder<> b(&call);
  StringRef name = splitMangledName(callee->getName()).first;
  llvm::Value *result = nullptr;
  if (isHint)
    result = call.getArgOperand(0);
  else if (callee->getName().contains("GenISA.SubgroupBitcastShuffle"))
    result = bitcastShuffle(b, call);
  else if (StringRef own = callee->getName();
           own.consume_front("__builtin_IB_"))
    result = conversion(b, call, own);
  else if (name.consume_front("intel_sub_group_block_"))
    result = rowAccess(b, call, name.starts_with("write"));
  else
    result = mathFunction(b, call, name);
  if (!result)
    refuse(cat("a call to ", callee->getName()));
  if (!call.use_empty())
    call.replaceAllUsesWith(result);
  call.eraseFromParent();
}

/// A compiler may access a private array as a vector that the host would align
/// further than the array is.
static void alignPrivateArrays(Function &kernel) {
  for (Instruction &inst : instructions(kernel))
    if (isa<LoadInst, StoreInst>(inst) && getLoadStoreAddressSpace(&inst) == 0)
      setLoadStoreAlignment(&inst, Align(1));
}

/// Two lanes that exchange and add their values get the same sum, but of two
/// NaNs the host keeps whichever comes first. LLVM allows any NaN there, so
/// such a sum gets one that does not depend on the order.
static void unifyExchangedNans(Function &kernel) {
  for (CallInst *call : callsIn(kernel))
    if (splitMangledName(call->getCalledOperand()->getName()).first ==
        "sub_group_shuffle_xor")
      for (User *user : to_vector(call->users()))
        if (auto *sum = dyn_cast<BinaryOperator>(user);
            sum && sum->getType()->isFloatingPointTy()) {
          IRBuilder<> b(sum->getNextNode());
          Instruction *copy = b.Insert(sum->clone());
          sum->replaceAllUsesWith(
              b.CreateSelect(b.CreateFCmpUNO(copy, copy),
                             ConstantFP::getQNaN(sum->getType()), copy));
        }
}

void normalize(Module &module, const std::vector<Launch> &launches) {
  SmallPtrSet<Function *, 2> kernels;
  for (const Launch &launch : launches) {
    Function *kernel = module.getFunction(launch.kernel);
    if (!kernel || kernel->isDeclaration() ||
        kernel->arg_size() != launch.arguments.size())
      refuse(cat(launch.kernel, ", whose bitcode differs from its SPIR-V"));
    kernels.insert(kernel);
    inlineCalls(*kernel);
    for (CallInst *call : callsIn(*kernel))
      replaceCall(*call);
    alignPrivateArrays(*kernel);
    unifyExchangedNans(*kernel);
  }
  for (Function &function : module)
    if (!kernels.contains(&function))
      function.deleteBody();
}

} // namespace xetune
