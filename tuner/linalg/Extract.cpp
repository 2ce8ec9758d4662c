#include "tuner/linalg/Extract.h"

#include "space/Error.h"
#include "space/Text.h"
#include "tuner/linalg/Match.h"

#include "mlir/InitAllDialects.h"
#include "mlir/Parser/Parser.h"

#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace xetune {

static std::string placeOf(Location location, const std::string &path) {
  auto place = location->findInstanceOf<FileLineColLoc>();
  if (!place)
    return path;
  return cat(place.getFilename().str(), ":", place.getLine(), ":",
             place.getColumn());
}

static OwningOpRef<ModuleOp> parse(const std::string &path,
                                   std::string_view contents,
                                   MLIRContext &context) {
  std::string why;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error && why.empty())
      why =
          cat(placeOf(diagnostic.getLocation(), path), ": ", diagnostic.str());
  });
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(
                                 contents, path == "-" ? "<stdin>" : path),
                             {});
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  if (!module)
    throw InputError(why + "; give linalg that mlir-opt 22 accepts, a "
                           "config.json, or a oneDNN log or shape file");
  return module;
}

std::vector<LinalgProblem> linalgProblems(const std::string &path,
                                          std::string_view contents,
                                          const std::string &dynamic) {
  DialectRegistry registry;
  registerAllDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  OwningOpRef<ModuleOp> module = parse(path, contents, context);

  std::vector<LinalgProblem> all;
  for (Match &match : matchKernels(*module)) {
    if (match.problem.isRange() && dynamic.empty())
      match.refusal =
          "it has dynamic sizes; give their range, as in --dynamic 1..8192";
    else if (match.problem.isRange())
      match.problem = spanning(match.problem, dynamic);
    if (!match.refusal.empty())
      match.refusal = cat(placeOf(match.anchor->getLoc(), path), ": ",
                          match.anchor->getName().getStringRef(),
                          " is left alone: ", match.refusal);
    all.push_back({.problem = match.problem, .refusal = match.refusal});
  }
  return all;
}

} // namespace xetune
