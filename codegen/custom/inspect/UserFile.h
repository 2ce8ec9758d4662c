// Parses a user's file: with MLIR 22 if that can, and else with their mlir-opt.
#pragma once

#include "codegen/compiler/passes/KernelLevel.h"
#include "space/CompilerSpec.h"

namespace xetune {

/// Parses and verifies a user's file. Throws `InputError`, with the line.
mlir::OwningOpRef<mlir::ModuleOp> parseUserFile(mlir::MLIRContext &context,
                                                const std::string &text,
                                                const std::string &file);

/// Throws `InputError` at the first operation within `root` of another dialect.
void checkDialects(mlir::Operation *root, const std::string &file,
                   llvm::ArrayRef<llvm::StringRef> allowed);

/// Leaves the globals, and the functions that never come to the GPU.
void eraseGpuCode(mlir::ModuleOp module);

/// An attribute or a property, of a registered operation or any other.
mlir::Attribute attributeOf(mlir::Operation *op, llvm::StringRef name);

struct UserFile {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// What the user's mlir-opt has printed, if it was asked. The gpu and xegpu
  /// operations of `module` are then unregistered, and nothing is verified.
  std::string printed;
};

class UserFileParser {
public:
  /// Keeps a reference to `compiler`.
  UserFileParser(std::string file, std::string scheduleFile,
                 const CompilerSpec &compiler);

  /// Applies `schedule` first, unless it is empty. Throws `InputError`.
  UserFile parse(const std::string &text, const std::string &schedule);

  const std::string file;

private:
  std::string print(const std::string &text, const std::string &schedule) const;

  std::string scheduleFile;
  const CompilerSpec &compiler;
  mlir::MLIRContext own, foreign;
};

} // namespace xetune
