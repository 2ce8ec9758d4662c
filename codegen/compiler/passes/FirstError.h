#pragma once

#include "codegen/compiler/passes/Dialects.h"
#include "space/Text.h"

namespace xetune {

/// Puts "file:line: " before a message, unless `file` is empty.
inline std::string located(const std::string &file, mlir::Location loc,
                           const std::string &message) {
  if (file.empty())
    return message;
  auto at = loc->findInstanceOf<mlir::FileLineColLoc>();
  return cat(file, at ? cat(":", at.getLine()) : "", ": ", message);
}

/// Keeps the first error that MLIR reports while it lives, and hides the rest.
class FirstError {
public:
  FirstError(mlir::MLIRContext &context, const std::string &file)
      : handler(&context, [this, file](mlir::Diagnostic &diagnostic) {
          if (diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error &&
              message.empty())
            message = located(file, diagnostic.getLocation(), diagnostic.str());
        }) {}

  std::string message;

private:
  mlir::ScopedDiagnosticHandler handler;
};

} // namespace xetune
