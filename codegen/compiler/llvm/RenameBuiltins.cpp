// Upstream misnames two 8-bit built-ins. It calls the dpas `s8_s8` where the
// extension has `i8_i8`, which Intel's compiler accepts and leaves undefined;
// and it passes `uchar *` to the 32-wide block reads, which take `ushort *`.
//
// Upstream: `MMAToOCLPattern` and `LoadStorePrefetchToOCLPattern` in
// XeVMToLLVM.cpp.
#include "codegen/compiler/llvm/Fixups.h"

#include "llvm/IR/Module.h"

namespace xetune {

void renameBuiltins(llvm::Module &module) {
  for (llvm::Function &function : module) {
    llvm::StringRef name = function.getName();
    if (auto [before, after] = name.split("_s8_s8_matrix_mad"); !after.empty())
      function.setName((before + "_i8_i8_matrix_mad" + after).str());
    else if (name.contains("_8b_") && name.contains("r32x") &&
             name.consume_back("Ph"))
      function.setName((name + "Pt").str());
  }
}

} // namespace xetune
