// Our passes on LLVM IR. As with those on MLIR, each file names the upstream
// fault that it works round.
#pragma once

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace xetune {

void renameBuiltins(llvm::Module &module);
void narrowVectors(llvm::Function &function);

} // namespace xetune
