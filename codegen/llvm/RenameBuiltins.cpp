// Upstream calls the signed 8-bit dpas `s8_s8`, where the extension has
// `i8_i8`. Intel's compiler accepts the call and leaves the symbol undefined.
#include "codegen/llvm/Fixups.h"

#include "llvm/IR/Module.h"

namespace xetune {

void renameBuiltins(llvm::Module &module) {
  for (llvm::Function &function : module) {
    auto [before, after] = function.getName().split("_s8_s8_matrix_mad");
    if (!after.empty())
      function.setName((before + "_i8_i8_matrix_mad" + after).str());
  }
}

} // namespace xetune
