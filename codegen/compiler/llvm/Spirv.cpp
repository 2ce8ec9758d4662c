#include "codegen/compiler/llvm/Spirv.h"

#include "codegen/compiler/SpirvModule.h"
#include "codegen/compiler/llvm/Fixups.h"
#include "codegen/compiler/llvm/Loops.h"
#include "codegen/compiler/llvm/Place.h"
#include "codegen/system/ChildProcess.h"
#include "space/Error.h"
#include "space/Text.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Pass.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Scalar.h"

#include <fcntl.h>
#include <unistd.h>

using namespace llvm;

namespace xetune {

/// The back end does not optimize: Intel's compiler will, and LLVM's loop
/// strength reduction makes an i2 counter that comes out as invalid SPIR-V.
static std::unique_ptr<TargetMachine> createTargetMachine() {
  static const llvm::Target *const target = [] {
    LLVMInitializeSPIRVTargetInfo();
    LLVMInitializeSPIRVTarget();
    LLVMInitializeSPIRVTargetMC();
    LLVMInitializeSPIRVAsmPrinter();
    // The back end takes its extensions from a flag alone.
    cl::getRegisteredOptions()
        .lookup("spirv-ext")
        ->addOccurrence(0, "spirv-ext",
                        "+SPV_EXT_shader_atomic_float_add,"
                        "+SPV_EXT_shader_atomic_float_min_max,"
                        "+SPV_INTEL_split_barrier");
    std::string unused;
    return TargetRegistry::lookupTarget(Triple("spirv64"), unused);
  }();
  return std::unique_ptr<TargetMachine>(
      target->createTargetMachine(Triple("spirv64-unknown-unknown"), "", "", {},
                                  {}, {}, CodeGenOptLevel::None));
}

/// Upstream allocates each block message's private buffer where it is used, and
/// by a count. The back end takes only arrays in the entry block, as
/// InstCombine would have made them.
static void hoistAllocas(Function &function) {
  for (Instruction *inst :
       to_vector(make_pointer_range(instructions(function)))) {
    auto *alloca = dyn_cast<AllocaInst>(inst);
    auto *count =
        alloca ? dyn_cast<ConstantInt>(alloca->getArraySize()) : nullptr;
    if (!count)
      continue;
    alloca->setAllocatedType(
        ArrayType::get(alloca->getAllocatedType(), count->getZExtValue()));
    alloca->setOperand(0, ConstantInt::get(count->getType(), 1));
    // The whole array is then read or written as vectors of up to 64 bytes.
    alloca->setAlignment(Align(64));
    alloca->moveBeforePreserving(function.getEntryBlock().begin());
  }
}

static void simplify(Module &module) {
  renameBuiltins(module);
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    hoistAllocas(function);
    alignChunks(function);
    narrowVectors(function);
    splitOddVectors(function);
    retypeBfloat(function);
  }
  legacy::PassManager passes;
  passes.add(createEarlyCSEPass());
  passes.add(createDeadCodeEliminationPass());
  passes.run(module);
}

/// Intel's CPU runtime refuses SPIR-V's split barrier, but can be given a
/// function.
static void importSplitBarriers(Function &function) {
  for (Instruction &inst : make_early_inc_range(instructions(function))) {
    auto barrier = builtinOf<Barrier>(inst);
    if (!barrier || barrier->part == Barrier::Whole ||
        !PatternMatch::match(inst.getOperand(0), PatternMatch::m_Zero()))
      continue;
    IRBuilder<> builder(&inst);
    callFunction(builder,
                 barrier->part == Barrier::Arrive ? kSignalBarrier
                                                  : kAwaitBarrier,
                 builder.getVoidTy(), {});
    inst.eraseFromParent();
  }
}

/// These change no result, and only Intel's compiler gains by them.
static void saveInstructions(Module &module) {
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    unrollProducts(function);
    hoistPayloads(function);
    importSplitBarriers(function);
  }
  legacy::PassManager passes;
  passes.add(createDeadCodeEliminationPass());
  passes.run(module);
}

static void checkBuiltins(const Module &module) {
  for (const Function &function : module)
    if (function.isDeclaration() && !function.isIntrinsic() &&
        !function.use_empty() && !parseBuiltin(function.getName()))
      throw CandidateError(
          Status::CompileError,
          cat(placeOf(*cast<Instruction>(function.user_back())), "calls ",
              function.getName().str(),
              ", which is not among the Khronos built-ins that xetune knows"));
}

/// Runs in the child, which answers with SPIR-V or with what went wrong.
[[noreturn]] static void emit(TargetMachine &machine, Module &module,
                              int pipe) {
  raw_fd_ostream out(pipe, false, true);
  remove_fatal_error_handler();
  install_fatal_error_handler(
      [](void *stream, const char *reason, bool) {
        *static_cast<raw_fd_ostream *>(stream) << reason;
        _exit(1);
      },
      &out);
  SmallString<0> spirv;
  raw_svector_ostream stream(spirv);
  legacy::PassManager passes;
  machine.addPassesToEmitFile(passes, stream, nullptr,
                              CodeGenFileType::ObjectFile);
  passes.run(module);
  out << spirv;
  _exit(0);
}

/// LLVM 22's back end keeps block labels in a static table, keyed by the
/// address of their function, and never clears it. A later module whose
/// function lands at the same address gets the old labels. So it runs only in a
/// fresh fork, which also keeps its fatal errors from ending a compiler that
/// uses our passes.
static std::string emitInChild(TargetMachine &machine, Module &module,
                               double timeout) {
  std::array<int, 2> ends{};
  pid_t pid = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (pid == 0)
    emit(machine, module, ends[1]);
  if (pid < 0)
    throw MachineError("cannot start the SPIR-V back end: " + sys::StrError());
  close(ends[1]);
  ChildProcess child("the SPIR-V back end", pid, ends[0]);
  std::string answer = child.read(timeout);
  if (child.exitStatus() != 0)
    throw CandidateError(Status::CompileError,
                         "SPIR-V back end: " + answer.substr(0, 400));
  return answer;
}

LoweredModule lowerToSpirv(Module &module, double timeout) {
  std::unique_ptr<TargetMachine> machine = createTargetMachine();
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  simplify(module);
  checkBuiltins(module);

  LoweredModule lowered;
  raw_string_ostream bitcode(lowered.bitcode);
  WriteBitcodeToFile(module, bitcode);

  StripDebugInfo(module);
  saveInstructions(module);
  lowered.spirv = emitInChild(*machine, module, timeout);
  validateSpirv(lowered.spirv);
  return lowered;
}

std::string llvmAssembly(const std::string &bitcode) {
  LLVMContext context;
  auto module = parseBitcodeFile(MemoryBufferRef(bitcode, "kernels"), context);
  if (!module)
    throw InputError("the compiler gives no bitcode that LLVM 22 can read: " +
                     toString(module.takeError()));
  std::string text;
  raw_string_ostream(text) << **module;
  return text;
}

} // namespace xetune
