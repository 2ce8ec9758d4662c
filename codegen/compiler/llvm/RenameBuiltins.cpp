// Upstream passes `uchar *` to the 32-wide block reads of 8-bit elements, which
// take `ushort *`. Intel's compiler leaves those undefined.
//
// Upstream: `LoadStorePrefetchToOCLPattern` in XeVMToLLVM.cpp.
#include "codegen/compiler/llvm/Fixups.h"

#include "llvm/IR/Module.h"

namespace xetune {

void renameBuiltins(llvm::Module &module) {
  for (llvm::Function &function : module) {
    llvm::StringRef name = function.getName();
    if (name.contains("_8b_") && name.contains("r32x") &&
        name.consume_back("Ph"))
      function.setName((name + "Pt").str());
  }
}

} // namespace xetune
