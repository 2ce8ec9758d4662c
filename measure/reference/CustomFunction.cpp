#include "measure/reference/CustomFunction.h"

#include "codegen/custom/inspect/ReferenceFunction.h"
#include "measure/cpu/Confined.h"
#include "measure/cpu/Jit.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace xetune {

// The state of the one reference that a child runs, and the functions that the
// reference's code calls.

static std::string referenceFile;
/// The bytes of each live buffer, by its address.
static std::map<uintptr_t, uint64_t> liveBuffers;

[[noreturn]] static void failAt(int32_t line) {
  failConfined(
      {Status::Crash, cat(line ? cat(referenceFile, ":", line, ": ") : "",
                          "the reference reaches outside a memref")});
}

static void noteBuffer(const void *data, uint64_t bytes) {
  liveBuffers[reinterpret_cast<uintptr_t>(data)] = bytes;
}

static void *allocate(uint64_t bytes) {
  void *data = std::calloc(bytes, 1);
  if (!data)
    failConfined({Status::Crash, cat("it cannot allocate ", bytes, " bytes")});
  noteBuffer(data, bytes);
  return data;
}

static void release(void *data) {
  liveBuffers.erase(reinterpret_cast<uintptr_t>(data));
  std::free(data);
}

/// The access must lie in the buffer from which its address was computed.
static void checkAccess(uintptr_t base, uintptr_t address, uint64_t bytes) {
  auto after = liveBuffers.upper_bound(base);
  if (after == liveBuffers.begin())
    failAt(0);
  auto [start, size] = *std::prev(after);
  if (bytes > size || address - start > size - bytes)
    failAt(0);
}

/// An address, unlike a symbol, is nothing that the reference could define.
template <typename Function>
static Constant *addressOf(Function *host, LLVMContext &context) {
  IRBuilder<> b(context);
  return ConstantExpr::getIntToPtr(
      b.getInt64(reinterpret_cast<uintptr_t>(host)), b.getPtrTy());
}

template <typename Function>
static void callHost(IRBuilder<> &b, Function *host,
                     ArrayRef<llvm::Value *> arguments) {
  auto types =
      to_vector(map_range(arguments, std::mem_fn(&llvm::Value::getType)));
  b.CreateCall(FunctionType::get(b.getVoidTy(), types, false),
               addressOf(host, b.getContext()), arguments);
}

namespace {
struct MemoryUse {
  Instruction *by;
  llvm::Value *address, *bytes;
};
} // namespace

/// Those that are in bounds for all values of the loops' counters are left out,
/// so that such loops still vectorize.
static std::vector<MemoryUse> unprovenAccesses(Function &function) {
  const DataLayout &layout = function.getDataLayout();
  IRBuilder<> b(function.getContext());
  std::vector<MemoryUse> uses;
  for (Instruction &inst : instructions(function)) {
    auto add = [&](llvm::Value *address, Type *type) {
      uses.push_back(
          {&inst, address, b.getInt64(layout.getTypeStoreSize(type))});
    };
    if (isa<LoadInst, StoreInst>(inst))
      add(getLoadStorePointerOperand(&inst), getLoadStoreType(&inst));
    if (isa<AtomicRMWInst, AtomicCmpXchgInst>(inst))
      add(inst.getOperand(0), inst.getOperand(1)->getType());
    if (auto *fill = dyn_cast<MemIntrinsic>(&inst))
      uses.push_back({&inst, fill->getRawDest(), fill->getLength()});
    if (auto *copy = dyn_cast<MemTransferInst>(&inst))
      uses.push_back({&inst, copy->getRawSource(), copy->getLength()});
  }

  TargetLibraryInfoImpl functions(function.getParent()->getTargetTriple());
  TargetLibraryInfo library(functions);
  AssumptionCache assumptions(function);
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  ScalarEvolution evolution(function, library, assumptions, dominators, loops);
  std::erase_if(uses, [&](const MemoryUse &use) {
    const SCEV *address = evolution.getSCEV(use.address);
    auto *base = dyn_cast<SCEVUnknown>(evolution.getPointerBase(address));
    auto *bytes = dyn_cast<ConstantInt>(use.bytes);
    if (!base || !bytes)
      return false;
    bool canBeNull = false;
    bool canBeFreed = false;
    uint64_t size = base->getValue()->getPointerDereferenceableBytes(
        layout, canBeNull, canBeFreed);
    return bytes->getValue().ule(size) &&
           evolution.getUnsignedRangeMax(evolution.removePointerBase(address))
               .ule(size - bytes->getZExtValue());
  });
  return uses;
}

static void checkAccesses(Function &function) {
  IRBuilder<> b(function.getContext());
  std::vector<AllocaInst *> allocas;
  for (Instruction &inst : instructions(function)) {
    if (auto *alloca = dyn_cast<AllocaInst>(&inst))
      allocas.push_back(alloca);
    auto *call = dyn_cast<CallInst>(&inst);
    if (call && call->getCalledOperand()->getName() == "malloc")
      if (auto *bytes = dyn_cast<ConstantInt>(call->getArgOperand(0)))
        call->addDereferenceableRetAttr(bytes->getZExtValue());
  }
  for (const auto &[by, address, bytes] : unprovenAccesses(function)) {
    b.SetInsertPoint(by);
    callHost(b, checkAccess,
             {getUnderlyingObject(address, /*MaxLookup=*/0), address, bytes});
  }
  for (AllocaInst *alloca : allocas) {
    b.SetInsertPoint(alloca->getNextNode());
    llvm::Value *each = b.getInt64(
        function.getDataLayout().getTypeAllocSize(alloca->getAllocatedType()));
    callHost(b, noteBuffer,
             {alloca, b.CreateMul(each, b.CreateZExt(alloca->getArraySize(),
                                                     b.getInt64Ty()))});
  }
}

/// Leaves the functions with nothing but their bodies, which may assume
/// nothing of their addresses.
static void distrust(Module &module) {
  for (Function &function : module) {
    if (function.isDeclaration() || function.getName() == kReferenceEntry)
      continue;
    function.setAttributes({});
    function.setLinkage(GlobalValue::InternalLinkage);
    function.addFnAttr(Attribute::AlwaysInline);
    for (Instruction &inst : instructions(function)) {
      inst.dropPoisonGeneratingFlags();
      if (auto *call = dyn_cast<CallInst>(&inst);
          call && call->isIndirectCall())
        throw CandidateError(Status::CompileError, "it makes an indirect call");
    }
  }
}

static void instrument(Module &module) {
  distrust(module);
  runPasses(module, "always-inline,globaldce,function(instsimplify,scalarize-"
                    "masked-mem-intrin,loop(loop-rotate))");
  for (Function &function : module)
    if (!function.isDeclaration())
      checkAccesses(function);
  BasicBlock &start = module.getFunction(kReferenceEntry)->getEntryBlock();
  IRBuilder<> b(&start, start.begin());
  for (GlobalVariable &global : module.globals())
    callHost(b, noteBuffer,
             {&global, b.getInt64(module.getDataLayout().getTypeAllocSize(
                           global.getValueType()))});

  auto supply = [&](StringRef name, auto *host) {
    if (Function *declared = module.getFunction(name);
        declared && declared->isDeclaration())
      declared->replaceAllUsesWith(addressOf(host, module.getContext()));
  };
  // The optimizer knows that a new buffer overlaps no other.
  if (Function *declared = module.getFunction("malloc"))
    for (User *user : declared->users())
      if (auto *call = dyn_cast<CallInst>(user);
          call && call->getType()->isPointerTy())
        call->addRetAttr(Attribute::NoAlias);
  supply("malloc", allocate);
  supply("free", release);
  supply(kReferenceFault, failAt);
}

void runReferenceFunction(const std::string &bitcode, const std::string &file,
                          Buffers &buffers, double seconds) {
  // One reference runs on many sets of inputs, and is compiled once.
  static std::string lastBitcode;
  static std::unique_ptr<Jit> jit;
  if (!jit || bitcode != lastBitcode) {
    jit = std::make_unique<Jit>(bitcode, /*optimize=*/true, instrument);
    lastBitcode = bitcode;
  }
  auto *entry = jit->find<void(void **)>(kReferenceEntry);
  runConfined("it", buffers, seconds, [&] {
    referenceFile = file;
    std::vector<void *> pointers;
    for (Buffer &buffer : buffers) {
      pointers.push_back(buffer.mutableBytes().data());
      noteBuffer(pointers.back(), buffer.bytes().size());
    }
    noteBuffer(static_cast<void *>(pointers.data()),
               pointers.size() * sizeof(void *));
    entry(pointers.data());
    return "";
  });
}

} // namespace xetune
