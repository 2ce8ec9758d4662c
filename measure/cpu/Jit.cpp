#include "measure/cpu/Jit.h"

#include "measure/Device.h"

#include "llvm-c/Transforms/PassBuilder.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <bit>
#include <cmath>

namespace xetune {

template <typename T>
static T orFail(llvm::Expected<T> value) {
  if (!value)
    throw CandidateError(Status::CompileError, "cannot compile for the CPU: " +
                                                   toString(value.takeError()));
  return std::move(*value);
}

/// Through the C interface, whose headers compile in a tenth of the time.
static void runOptimizer(llvm::Module &module, llvm::TargetMachine &host) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMPassBuilderOptionsSetLoopVectorization(options, 1);
  llvm::cantFail(llvm::unwrap(
      LLVMRunPasses(llvm::wrap(&module), "default<O2>",
                    reinterpret_cast<LLVMTargetMachineRef>(&host), options)));
  LLVMDisposePassBuilderOptions(options);
}

/// LLVM calls this to round to bfloat, and GCC 12's runtime lacks it. The
/// result is the low half of the register that returns a float.
static float truncateToBfloat(float value) {
  auto bits = std::bit_cast<uint32_t>(value);
  bits = std::isnan(value) ? bits | 0x400000 : bits + 0x7FFF + (bits >> 16 & 1);
  return std::bit_cast<float>(bits >> 16);
}

Jit::Jit(const std::string &bitcode, bool optimize,
         const std::function<void(llvm::Module &)> &edit) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  auto machine = orFail(llvm::orc::JITTargetMachineBuilder::detectHost());
  machine.setCodeGenOptLevel(optimize ? llvm::CodeGenOptLevel::Default
                                      : llvm::CodeGenOptLevel::None);
  std::unique_ptr<llvm::TargetMachine> host;
  if (optimize)
    host = orFail(machine.createTargetMachine());
  jit = orFail(llvm::orc::LLJITBuilder()
                   .setJITTargetMachineBuilder(std::move(machine))
                   .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
                   .create());

  llvm::cantFail(jit->getMainJITDylib().define(llvm::orc::absoluteSymbols(
      {{jit->mangleAndIntern("__truncsfbf2"),
        llvm::orc::ExecutorSymbolDef::fromPtr(truncateToBfloat)}})));

  auto context = std::make_unique<llvm::LLVMContext>();
  if (bitcode.empty())
    throw NoBitcode("it gives no LLVM bitcode");
  auto parsed = llvm::parseBitcodeFile(
      llvm::MemoryBufferRef(bitcode, "bitcode"), *context);
  if (!parsed)
    throw NoBitcode("LLVM 22 cannot read its bitcode: " +
                    toString(parsed.takeError()));
  std::unique_ptr<llvm::Module> module = std::move(*parsed);
  module->setTargetTriple(jit->getTargetTriple());
  module->setDataLayout(jit->getDataLayout());
  if (edit)
    edit(*module);
  if (optimize)
    runOptimizer(*module, *host);
  llvm::cantFail(jit->addIRModule({std::move(module), std::move(context)}));
}

Jit::~Jit() = default;

void *Jit::addressOf(const std::string &symbol) {
  return orFail(jit->lookup(symbol)).toPtr<void *>();
}

} // namespace xetune
