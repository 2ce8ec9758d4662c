#include "tuner/linalg/Extract.h"

#include "space/Error.h"
#include "space/Text.h"
#include "tuner/linalg/Match.h"

#include "mlir/InitAllDialects.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/FileUtilities.h"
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
                                   MLIRContext &context) {
  std::string why;
  std::unique_ptr<llvm::MemoryBuffer> file = openInputFile(path, &why);
  if (!file)
    throw InputError(why + "; give a file of linalg ops");
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error && why.empty())
      why =
          cat(placeOf(diagnostic.getLocation(), path), ": ", diagnostic.str());
  });
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(file), {});
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  if (!module)
    throw InputError(why + "; give linalg that mlir-opt 22 accepts");
  return module;
}

Extraction extractProblems(const std::string &path,
                           const std::string &dynamic) {
  DialectRegistry registry;
  registerAllDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  OwningOpRef<ModuleOp> module = parse(path, context);

  Extraction all;
  for (Match &match : matchKernels(*module)) {
    if (match.problem.isRange() && dynamic.empty())
      match.refusal =
          "it has dynamic sizes; give their range, as in --dynamic 1..8192";
    else if (match.problem.isRange())
      match.problem = spanning(match.problem, dynamic);
    if (!match.refusal.empty()) {
      all.refusals.push_back(cat(placeOf(match.anchor->getLoc(), path), ": ",
                                 match.anchor->getName().getStringRef(),
                                 " is left alone: ", match.refusal));
      continue;
    }
    auto seen = std::ranges::find(all.problems, match.problem,
                                  &Extraction::Found::problem);
    if (seen == all.problems.end())
      all.problems.push_back({match.problem, 1});
    else
      ++seen->count;
  }
  return all;
}

} // namespace xetune
