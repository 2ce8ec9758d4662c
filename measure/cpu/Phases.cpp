#include "measure/cpu/Phases.h"

#include "codegen/compiler/llvm/Place.h"
#include "space/Error.h"
#include "space/Layout.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace xetune {
namespace {

class Rewriter {
public:
  explicit Rewriter(Function &kernel);
  PhasedKernel run() &&;

private:
  llvm::Value *readContext(Type *type, size_t offset);
  llvm::Value *answer(WorkItemQuery query, uint64_t axis);
  void bindSharedMemory();
  void lowerQuery(CallInst &call, WorkItemQuery query);
  uint32_t notePlace(Instruction &inst);
  void guardAccess(Instruction &access);
  AllocaInst *allocate(Type *type);
  Slot slotOf(AllocaInst *alloca);
  Slot operandSlot(llvm::Value *value);
  void defer(CallInst &call, const Builtin &builtin);
  bool needsPending(Instruction &inst) const;
  void meetBefore(Instruction &inst);
  void keepLiveValuesInFrame();
  void moveAllocasToFrame();

  Function &function;
  const DataLayout &layout;
  IRBuilder<> builder;
  llvm::Value *context, *frame, *lane;
  /// Jumps from the entry to where a lane left off.
  SwitchInst *resume;
  PhasedKernel result;
  DenseMap<AllocaInst *, Slot> slots;

  /// Collectives that are not yet needed, so that a run of them shares one
  /// meeting.
  std::vector<Collective> pending;
  std::vector<CallInst *> pendingCalls;
  DenseMap<llvm::Value *, AllocaInst *> pendingValues;
  bool pendingTouchesMemory = false;
};

} // namespace

static Function &declareResumable(Function &kernel) {
  IRBuilder<> types(kernel.getContext());
  auto *type = FunctionType::get(types.getInt32Ty(),
                                 {types.getPtrTy(), types.getPtrTy(),
                                  types.getInt64Ty(), types.getInt32Ty()},
                                 false);
  Function *function =
      Function::Create(type, Function::ExternalLinkage, "", kernel.getParent());
  function->takeName(&kernel);
  function->splice(function->end(), &kernel);
  return *function;
}

Rewriter::Rewriter(Function &kernel)
    : function(declareResumable(kernel)), layout(function.getDataLayout()),
      builder(function.getContext()), context(function.getArg(0)),
      frame(function.getArg(1)), lane(function.getArg(2)) {
  BasicBlock *start = &function.getEntryBlock();
  builder.SetInsertPoint(start, start->begin());
  llvm::Value *arguments =
      readContext(builder.getPtrTy(), offsetof(LaneContext, arguments));
  for (Argument &argument : kernel.args())
    argument.replaceAllUsesWith(builder.CreateLoad(
        argument.getType(),
        builder.CreateConstGEP1_32(builder.getPtrTy(), arguments,
                                   argument.getArgNo())));
  kernel.eraseFromParent();

  builder.SetInsertPoint(
      BasicBlock::Create(function.getContext(), "resume", &function, start));
  resume = builder.CreateSwitch(function.getArg(3), start);
}

llvm::Value *Rewriter::readContext(Type *type, size_t offset) {
  return builder.CreateLoad(
      type, builder.CreateConstGEP1_64(builder.getInt8Ty(), context, offset));
}

llvm::Value *Rewriter::answer(WorkItemQuery query, uint64_t axis) {
  auto field = [&](size_t offset, uint64_t index = 0) {
    return readContext(builder.getInt64Ty(), offset + index * sizeof(int64_t));
  };
  auto lanesBelow = [&](uint64_t end) {
    llvm::Value *lanes = builder.getInt64(1);
    for (uint64_t i = 0; i < end; ++i)
      lanes = builder.CreateMul(lanes, answer(WorkItemQuery::LocalSize, i));
    return lanes;
  };
  llvm::Value *width = builder.getInt64(kLanes);
  switch (query) {
  case WorkItemQuery::GroupId:
    return field(offsetof(LaneContext, workgroup), axis);
  case WorkItemQuery::GroupCount:
    return field(offsetof(LaneContext, grid), axis);
  case WorkItemQuery::LocalSize:
    return field(offsetof(LaneContext, block), axis);
  case WorkItemQuery::LocalId: {
    llvm::Value *linear = builder.CreateAdd(
        builder.CreateMul(answer(WorkItemQuery::SubgroupId, 0), width), lane);
    llvm::Value *steps = builder.CreateUDiv(linear, lanesBelow(axis));
    return builder.CreateURem(steps, answer(WorkItemQuery::LocalSize, axis));
  }
  case WorkItemQuery::GlobalId: {
    llvm::Value *group = answer(WorkItemQuery::GroupId, axis);
    llvm::Value *first =
        builder.CreateMul(group, answer(WorkItemQuery::LocalSize, axis));
    return builder.CreateAdd(first, answer(WorkItemQuery::LocalId, axis));
  }
  case WorkItemQuery::SubgroupId:
    return field(offsetof(LaneContext, subgroup));
  case WorkItemQuery::SubgroupCount:
    return builder.CreateUDiv(
        builder.CreateAdd(lanesBelow(3), builder.getInt64(kLanes - 1)), width);
  case WorkItemQuery::LaneCount:
    return field(offsetof(LaneContext, lanes));
  case WorkItemQuery::LaneId:
    break;
  }
  return lane;
}

void Rewriter::lowerQuery(CallInst &call, WorkItemQuery query) {
  builder.SetInsertPoint(&call);
  uint64_t axis =
      call.arg_empty()
          ? 0
          : cast<ConstantInt>(call.getArgOperand(0))->getZExtValue();
  call.replaceAllUsesWith(
      builder.CreateTrunc(answer(query, axis), call.getType()));
  call.eraseFromParent();
}

/// An address in SLM becomes an offset, since code may keep it in 32 bits.
void Rewriter::bindSharedMemory() {
  for (GlobalVariable &global : function.getParent()->globals()) {
    if (global.getAddressSpace() != kSharedMemory)
      continue;
    convertUsersOfConstantsToInstructions({&global}, &function);
    uint64_t start = alignTo(result.sharedBytes, kTensorAlignment);
    for (Use &use : make_early_inc_range(global.uses())) {
      auto *user = dyn_cast<Instruction>(use.getUser());
      if (!user || user->getFunction() != &function)
        continue;
      result.sharedBytes =
          start + layout.getTypeAllocSize(global.getValueType());
      use.set(
          ConstantExpr::getIntToPtr(builder.getInt64(start), global.getType()));
    }
  }
}

uint32_t Rewriter::notePlace(Instruction &inst) {
  if (std::string place = placeOf(inst); place != result.places.back())
    result.places.push_back(std::move(place));
  return result.places.size() - 1;
}

static AccessKind kindOf(Instruction &access) {
  if (isa<AtomicCmpXchgInst>(access))
    return AccessKind::Compare;
  if (isa<LoadInst>(access))
    return access.isAtomic() ? AccessKind::Compare : AccessKind::Load;
  return access.isAtomic() ? AccessKind::Atomic : AccessKind::Store;
}

void Rewriter::guardAccess(Instruction &access) {
  Use &address = access.getOperandUse(isa<StoreInst>(access) ? 1 : 0);
  Type *pointer = address->getType();
  unsigned space = pointer->getPointerAddressSpace();
  if (space == 0)
    return;
  bool isUpdate = !isa<LoadInst, StoreInst>(access);
  uint32_t bytes = layout.getTypeStoreSize(
      isUpdate ? access.getOperand(1)->getType() : getLoadStoreType(&access));
  bool readsAtomic = access.isAtomic() && !access.use_empty();
  result.readsAtomics |= readsAtomic;
  builder.SetInsertPoint(&access);
  llvm::Value *index = builder.getInt32(result.accesses.size());
  result.accesses.push_back(
      {.bytes = bytes,
       .alignment =
           isUpdate ? bytes : uint32_t(getLoadStoreAlignment(&access).value()),
       .place = notePlace(access),
       .space =
           space == kSharedMemory ? MemorySpace::Shared : MemorySpace::Global,
       .kind = kindOf(access),
       .mayWrite = !isa<LoadInst>(access),
       .readsResult = readsAtomic});
  address.set(builder.CreateCall(
      FunctionType::get(pointer,
                        {context->getType(), pointer, index->getType()}, false),
      readContext(builder.getPtrTy(), offsetof(LaneContext, check)),
      {context, address, index}));
}

AllocaInst *Rewriter::allocate(Type *type) {
  return IRBuilder<>(resume).CreateAlloca(type);
}

Slot Rewriter::slotOf(AllocaInst *alloca) {
  constexpr uint64_t kAlignment = 64;
  auto [found, isNew] = slots.try_emplace(alloca);
  if (isNew) {
    std::optional<TypeSize> size = alloca->getAllocationSize(layout);
    if (!size)
      throw CandidateError(Status::CompileError,
                           "the kernel has a private array of unknown size");
    found->second = {result.frameBytes, uint32_t(alignTo(size->getFixedValue(),
                                                         alloca->getAlign()))};
    result.frameBytes += alignTo(found->second.stride * kLanes, kAlignment);
  }
  return found->second;
}

Slot Rewriter::operandSlot(llvm::Value *value) {
  AllocaInst *&alloca = pendingValues[value];
  if (!alloca) {
    alloca = allocate(value->getType());
    builder.CreateStore(value, alloca);
  }
  return slotOf(alloca);
}

void Rewriter::defer(CallInst &call, const Builtin &builtin) {
  builder.SetInsertPoint(&call);
  pendingCalls.push_back(&call);
  Collective &collective =
      pending.emplace_back(Collective{builtin, {}, notePlace(call)});
  if (const auto *barrier = std::get_if<Barrier>(&builtin)) {
    constexpr uint64_t kGlobalFence = 2; // CLK_GLOBAL_MEM_FENCE
    auto *flags = dyn_cast<ConstantInt>(call.getArgOperand(0));
    if (flags)
      collective.fencesGlobal = flags->getZExtValue() & kGlobalFence;
    if (barrier->part != Barrier::Whole && !(flags && flags->isZero()))
      throw CandidateError(
          Status::CompileError,
          "the cpu device cannot run a split barrier that "
          "orders memory; verify this kernel with --device sim");
    result.hasBarrier = true;
    meetBefore(*call.getNextNode());
    return;
  }
  if (!std::holds_alternative<BlockMessage>(builtin)) {
    for (llvm::Value *operand : call.args())
      collective.slots.push_back(operandSlot(operand));
    collective.slots.push_back(
        slotOf(pendingValues[&call] = allocate(call.getType())));
    return;
  }

  pendingTouchesMemory = true;
  SmallVector<llvm::Value *> fields(call.arg_begin(), call.arg_begin() + 4);
  fields.append({builder.getInt32(0), call.getArgOperand(4)});
  auto *type = StructType::get(
      function.getContext(),
      to_vector(map_range(fields, std::mem_fn(&llvm::Value::getType))));
  AllocaInst *arguments = allocate(type);
  for (auto [index, field] : enumerate(fields))
    builder.CreateStore(field, builder.CreateStructGEP(type, arguments, index));
  collective.slots.push_back(slotOf(arguments));

  const auto &message = std::get<BlockMessage>(builtin);
  if (message.op == BlockOp::Prefetch)
    return;
  auto *data = dyn_cast<AllocaInst>(call.getArgOperand(5)->stripPointerCasts());
  if (!data ||
      int64_t{slotOf(data).stride} * kLanes * 8 <
          message.bits * message.height * message.width * message.count)
    throw CandidateError(Status::WrongResult,
                         "a block message overruns its private array");
  collective.slots.push_back(slotOf(data));
}

bool Rewriter::needsPending(Instruction &inst) const {
  auto isPending = [&](llvm::Value *value) {
    return isa<CallInst>(value) && is_contained(pendingCalls, value);
  };
  return inst.isTerminator() ||
         (pendingTouchesMemory && inst.mayReadOrWriteMemory()) ||
         any_of(inst.operand_values(), isPending);
}

void Rewriter::meetBefore(Instruction &inst) {
  result.phases.push_back(std::exchange(pending, {}));
  ConstantInt *phase = builder.getInt32(result.phases.size());
  BasicBlock *before = inst.getParent();
  resume->addCase(phase, before->splitBasicBlock(&inst));
  before->getTerminator()->eraseFromParent();
  IRBuilder<>(before).CreateRet(phase);

  builder.SetInsertPoint(&inst);
  for (CallInst *call : reverse(pendingCalls)) {
    if (!call->use_empty())
      call->replaceAllUsesWith(
          builder.CreateLoad(call->getType(), pendingValues[call]));
    call->eraseFromParent();
  }
  pendingCalls.clear();
  pendingValues.clear();
  pendingTouchesMemory = false;
}

/// A lane can resume at any phase, so no value may cross blocks in a register.
void Rewriter::keepLiveValuesInFrame() {
  SmallVector<PHINode *> phis;
  for (BasicBlock &block : function)
    append_range(phis, make_pointer_range(block.phis()));
  for (PHINode *phi : phis)
    DemotePHIToStack(phi, resume->getIterator());

  SmallVector<Instruction *> live;
  for (Instruction &inst : instructions(function))
    if (!isa<AllocaInst>(inst) && inst.isUsedOutsideOfBlock(inst.getParent()))
      live.push_back(&inst);
  for (Instruction *inst : live)
    DemoteRegToStack(*inst, false, resume->getIterator());
}

void Rewriter::moveAllocasToFrame() {
  SmallVector<AllocaInst *> allocas;
  for (Instruction &inst : instructions(function))
    if (auto *alloca = dyn_cast<AllocaInst>(&inst))
      allocas.push_back(alloca);

  // Slots of one stride share a base in each block.
  DenseMap<std::pair<BasicBlock *, uint32_t>, llvm::Value *> bases;
  for (AllocaInst *alloca : allocas) {
    Slot slot = slotOf(alloca);
    for (Use &use : make_early_inc_range(alloca->uses())) {
      auto *user = cast<Instruction>(use.getUser());
      llvm::Value *&base = bases[{user->getParent(), slot.stride}];
      if (!base) {
        builder.SetInsertPoint(user->getParent()->begin());
        base = builder.CreatePtrAdd(
            frame, builder.CreateMul(lane, builder.getInt64(slot.stride)));
      }
      builder.SetInsertPoint(user);
      use.set(builder.CreatePtrAdd(base, builder.getInt64(slot.offset)));
    }
  }
  for (AllocaInst *alloca : allocas)
    alloca->eraseFromParent();
}

PhasedKernel Rewriter::run() && {
  bindSharedMemory();
  auto original = to_vector(make_pointer_range(instructions(function)));
  for (Instruction *inst : original) {
    auto *call = dyn_cast<CallInst>(inst);
    std::optional<Builtin> builtin;
    if (call && call->getCalledFunction())
      builtin = parseBuiltin(call->getCalledFunction()->getName());
    if (builtin && std::holds_alternative<WorkItemQuery>(*builtin)) {
      lowerQuery(*call, std::get<WorkItemQuery>(*builtin));
      continue;
    }
    if (builtin && std::holds_alternative<MemoryHint>(*builtin)) {
      call->eraseFromParent();
      continue;
    }
    if (builtin) {
      defer(*call, *builtin);
      continue;
    }
    if (!pending.empty() && needsPending(*inst))
      meetBefore(*inst);
    if (isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(inst)) {
      guardAccess(*inst);
    } else if (isa<ReturnInst>(inst)) {
      IRBuilder<>(inst).CreateRet(builder.getInt32(0));
      inst->eraseFromParent();
    }
  }
  keepLiveValuesInFrame();
  moveAllocasToFrame();
  stripDebugInfo(function);
  return std::move(result);
}

PhasedKernel makeResumable(Function &kernel) { return Rewriter(kernel).run(); }

} // namespace xetune
