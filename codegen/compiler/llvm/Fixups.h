// Our passes on LLVM IR. As with those on MLIR, each file names the upstream
// fault that it works round.
#pragma once

namespace llvm {
class Function;
class Module;
class Type;
} // namespace llvm

namespace xetune {

void renameBuiltins(llvm::Module &module);
void narrowVectors(llvm::Function &function);
void splitOddVectors(llvm::Function &function);
void retypeBfloat(llvm::Function &function);
void alignChunks(llvm::Function &function);
void unrollProducts(llvm::Function &function);
void hoistPayloads(llvm::Function &function);

/// Whether SPIR-V has no vector of this type's length.
bool isOddVector(llvm::Type *type);
/// A vector's length, or 1.
unsigned countOf(llvm::Type *type);

} // namespace xetune
