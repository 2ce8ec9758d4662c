#include "codegen/llvm/Fixups.h"
#include "codegen/passes/Passes.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace xetune;

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "XetuneWorkarounds", "", [] {
            for (auto create :
                 {createForwardSlicesPass, createSplitBlockLoadsPass,
                  createCheckDistributedPass, createSinkElementwisePass,
                  createMergeBlockLoadsPass, createPairPrefetchesPass,
                  createGatherIllegalBlocksPass, createExpandMathPass,
                  createPointerArgumentsPass})
              mlir::registerPass(create);
          }};
}

namespace {
struct Fixup : llvm::PassInfoMixin<Fixup> {
  bool renames;
  llvm::PreservedAnalyses run(llvm::Module &module,
                              llvm::ModuleAnalysisManager &) const {
    if (renames)
      renameBuiltins(module);
    else
      llvm::for_each(module, narrowVectors);
    return llvm::PreservedAnalyses::none();
  }
};
} // namespace

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {
      LLVM_PLUGIN_API_VERSION, "XetuneWorkarounds", "",
      [](llvm::PassBuilder &builder) {
        builder.registerPipelineParsingCallback(
            [](llvm::StringRef name, llvm::ModulePassManager &passes, auto) {
              if (name != "xetune-rename-builtins" &&
                  name != "xetune-narrow-vectors")
                return false;
              passes.addPass(Fixup{{}, name == "xetune-rename-builtins"});
              return true;
            });
      }};
}
