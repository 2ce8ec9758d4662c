#include "codegen/compiler/llvm/Fixups.h"
#include "codegen/compiler/passes/Passes.h"

#include "mlir/Tools/Plugins/PassPlugin.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace xetune;

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "XetuneWorkarounds", "", registerOwnPasses};
}

namespace {
struct Fixup : llvm::PassInfoMixin<Fixup> {
  std::function<void(llvm::Module &)> apply;
  llvm::PreservedAnalyses run(llvm::Module &module,
                              llvm::ModuleAnalysisManager &) const {
    apply(module);
    return llvm::PreservedAnalyses::none();
  }
};
} // namespace

template <void (*Apply)(llvm::Function &)>
static void onDefinitions(llvm::Module &module) {
  for (llvm::Function &function : module)
    if (!function.isDeclaration())
      Apply(function);
}

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  static const llvm::StringMap<void (*)(llvm::Module &)> fixups = {
      {"xetune-rename-builtins", renameBuiltins},
      {"xetune-align-chunks", onDefinitions<alignChunks>},
      {"xetune-hoist-payloads", onDefinitions<hoistPayloads>},
      {"xetune-unroll-products", onDefinitions<unrollProducts>},
      {"xetune-narrow-vectors", onDefinitions<narrowVectors>},
      {"xetune-split-odd-vectors", onDefinitions<splitOddVectors>},
      {"xetune-retype-bfloat", onDefinitions<retypeBfloat>}};
  return {
      LLVM_PLUGIN_API_VERSION, "XetuneWorkarounds", "",
      [](llvm::PassBuilder &builder) {
        builder.registerPipelineParsingCallback(
            [](llvm::StringRef name, llvm::ModulePassManager &passes, auto) {
              if (!fixups.contains(name))
                return false;
              passes.addPass(Fixup{{}, fixups.at(name)});
              return true;
            });
      }};
}
