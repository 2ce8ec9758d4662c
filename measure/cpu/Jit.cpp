#include "measure/cpu/Jit.h"

#include "measure/Device.h"

#include "llvm-c/Transforms/PassBuilder.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <bit>
#include <cmath>

namespace xetune {

[[noreturn]] static void refuse(const std::string &reason) {
  throw CandidateError(Status::CompileError,
                       "cannot compile for the CPU: " + reason);
}

template <typename T>
static T orFail(llvm::Expected<T> value) {
  if (!value)
    refuse(toString(value.takeError()));
  return std::move(*value);
}

/// The C library's mathematics and copying, and the compiler's routines for
/// arithmetic that the CPU lacks, such as `__truncsfhf2`.
static bool isListed(llvm::StringRef symbol) {
  static const llvm::Regex listed(
      "^((a?(sin|cos|tan)h?|atan2|sincos|cbrt|sqrt|pow|erfc?|exp(2|10|m1)?|"
      "log(2|10|1p)?|frexp|ldexp|modf|fmod|fma|fmax|fmin|fabs|copysign|ceil|"
      "floor|trunc|nearbyint|roundeven|l?l?(round|rint))[fl]?|"
      "mem(cpy|move|set)|"
      "__(add|sub|mul|u?div|u?mod|powi|extend|trunc|fix(uns)?|float(un)?|"
      "eq|ne|lt|le|gt|ge|unord)([bhsdxt][fi])+[23]?)$");
  return listed.match(symbol);
}

/// An intrinsic may touch the memory that it is given, and no register of the
/// host's.
static bool isHarmless(const llvm::Function &intrinsic) {
  using namespace llvm::Intrinsic;
  return !intrinsic.isTargetIntrinsic() &&
         (intrinsic.onlyAccessesInaccessibleMemOrArgMem() ||
          llvm::is_contained(
              {masked_gather, masked_scatter, stacksave, stackrestore},
              intrinsic.getIntrinsicID()));
}

static void checkSelfContained(const llvm::Module &module) {
  if (!module.getModuleInlineAsm().empty())
    refuse("it has inline assembly");
  if (!module.ifunc_empty() || module.getNamedValue("llvm.global_ctors") ||
      module.getNamedValue("llvm.global_dtors"))
    refuse("it has code that runs when it is loaded");
  for (const llvm::GlobalObject &global : module.global_objects()) {
    auto *function = dyn_cast<llvm::Function>(&global);
    if ((global.hasSection() && global.getSection() != "llvm.metadata") ||
        (function &&
         (function->hasPrefixData() || function->hasPrologueData())))
      refuse(cat(global.getName(), " may hold machine code"));
    if (global.isDeclarationForLinker() && !global.use_empty() &&
        !(function && function->isIntrinsic() ? isHarmless(*function)
                                              : isListed(global.getName())))
      refuse(cat("it uses ", global.getName(), ", which it does not define"));
  }
  for (const llvm::Function &function : module)
    for (const llvm::Instruction &inst : instructions(function))
      if (auto *call = dyn_cast<llvm::CallBase>(&inst);
          call && call->isInlineAsm())
        refuse("it has inline assembly");
}

// Through the C interface, whose headers compile in a tenth of the time.
void runPasses(llvm::Module &module, const char *pipeline,
               llvm::TargetMachine *machine) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMPassBuilderOptionsSetLoopVectorization(options, 1);
  llvm::cantFail(llvm::unwrap(
      LLVMRunPasses(llvm::wrap(&module), pipeline,
                    reinterpret_cast<LLVMTargetMachineRef>(machine), options)));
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
  // These round to bfloat with an instruction that takes subnormals for zero.
  machine.addFeatures({"-avx512bf16", "-avxneconvert"});
  machine.setCodeGenOptLevel(optimize ? llvm::CodeGenOptLevel::Default
                                      : llvm::CodeGenOptLevel::None);
  std::unique_ptr<llvm::TargetMachine> host;
  if (optimize)
    host = orFail(machine.createTargetMachine());
  jit = orFail(llvm::orc::LLJITBuilder()
                   .setJITTargetMachineBuilder(std::move(machine))
                   .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
                   .setLinkProcessSymbolsByDefault(false)
                   .create());

  jit->getMainJITDylib().addGenerator(
      orFail(llvm::orc::DynamicLibrarySearchGenerator::GetForCurrentProcess(
          jit->getDataLayout().getGlobalPrefix(),
          [](const llvm::orc::SymbolStringPtr &name) {
            return isListed(*name);
          })));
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
  checkSelfContained(*module);
  if (optimize)
    runPasses(*module, "default<O2>", host.get());
  llvm::cantFail(jit->addIRModule({std::move(module), std::move(context)}));
}

Jit::~Jit() = default;

void *Jit::addressOf(const std::string &symbol) {
  return orFail(jit->lookup(symbol)).toPtr<void *>();
}

} // namespace xetune
