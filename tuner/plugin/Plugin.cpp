#include "space/Versions.h"
#include "xetune/Passes.h"

#include "mlir/Pass/PassRegistry.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

void xetune::registerPasses() {
  mlir::registerPass([] { return createApplyPass(); });
  mlir::registerPass([] { return createLowerPass(); });
}

extern "C" LLVM_ATTRIBUTE_WEAK mlir::PassPluginLibraryInfo
mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "xetune",
          xetune::builtInTools().at("xetune").c_str(), xetune::registerPasses};
}
