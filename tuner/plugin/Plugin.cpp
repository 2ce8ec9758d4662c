#include "space/Versions.h"
#include "xetune/Passes.h"

#include "mlir/Tools/Plugins/PassPlugin.h"

extern "C" LLVM_ATTRIBUTE_WEAK mlir::PassPluginLibraryInfo
mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "xetune",
          xetune::builtInTools().at("xetune").c_str(), xetune::registerPasses};
}
