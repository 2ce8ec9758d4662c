#include "codegen/custom/inspect/UserFile.h"

#include "codegen/compiler/Cache.h"
#include "codegen/compiler/external/UserProgram.h"
#include "codegen/compiler/passes/FirstError.h"
#include "codegen/custom/Screen.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/Regex.h"

using namespace mlir;

namespace xetune {

OwningOpRef<ModuleOp> parseUserFile(MLIRContext &context,
                                    const std::string &text,
                                    const std::string &file) {
  checkParsable(text, file);
  FirstError error(context, file);
  auto module = parseSourceString<ModuleOp>(text, &context, file);
  if (!module)
    throw InputError(error.message.empty()
                         ? file + ": MLIR refuses it, and does not say why; "
                                  "check the layouts of the descriptors"
                         : error.message);
  return module;
}

void checkDialects(Operation *root, const std::string &file,
                   ArrayRef<StringRef> allowed) {
  root->walk([&](Operation *op) {
    if (op != root &&
        !llvm::is_contained(allowed, op->getName().getDialectNamespace()))
      throw InputError(located(file, op->getLoc(),
                               cat("'", op->getName().getStringRef().str(),
                                   "' cannot be used here; the dialects are ",
                                   llvm::join(allowed, ", "))));
  });
}

Attribute attributeOf(Operation *op, StringRef name) {
  if (Attribute own = op->getAttr(name); own || op->isRegistered())
    return own;
  auto properties =
      dyn_cast_if_present<DictionaryAttr>(op->getPropertiesAsAttribute());
  return properties ? properties.get(name) : nullptr;
}

void eraseGpuCode(ModuleOp module) {
  auto isOutOfReach = [&](Operation *op) {
    auto call = dyn_cast<func::CallOp>(op);
    return op->getName().getDialectNamespace() == "gpu" ||
           (call && !module.lookupSymbol(call.getCallee()));
  };
  for (bool again = true; std::exchange(again, false);)
    for (Operation &op : llvm::make_early_inc_range(*module.getBody())) {
      auto function = dyn_cast<func::FuncOp>(op);
      if (function ? function.isExternal() || anyWithin(function, isOutOfReach)
                   : !isa<memref::GlobalOp>(op)) {
        op.erase();
        again = true;
      }
    }
}

/// The dialects whose generic form hardly changes between releases.
static DialectRegistry stableDialects() {
  DialectRegistry registry;
  registry.insert<affine::AffineDialect, arith::ArithDialect, func::FuncDialect,
                  index::IndexDialect, math::MathDialect, memref::MemRefDialect,
                  scf::SCFDialect, vector::VectorDialect>();
  return registry;
}

UserFileParser::UserFileParser(std::string file, std::string scheduleFile,
                               const CompilerSpec &compiler)
    : file(std::move(file)), scheduleFile(std::move(scheduleFile)),
      compiler(compiler),
      own(kernelDialects(), MLIRContext::Threading::DISABLED),
      foreign(stableDialects(), MLIRContext::Threading::DISABLED) {
  own.printOpOnDiagnostic(false);
  foreign.allowUnregisteredDialects();
}

std::string UserFileParser::print(const std::string &text,
                                  const std::string &schedule) const try {
  Strings arguments = {"./" + file, "--mlir-print-op-generic",
                       "--mlir-print-debuginfo", "--mlir-print-local-scope",
                       "--mlir-print-op-on-diagnostic=false"};
  std::map<std::string, std::string> files = {{file, text}};
  if (!schedule.empty()) {
    bool isPlain = llvm::Regex("^[-_.[:alnum:]]+$").match(scheduleFile);
    std::string name =
        isPlain && scheduleFile != file ? scheduleFile : "_schedule.mlir";
    files[name] = schedule;
    arguments.insert(
        arguments.end(),
        {"--transform-preload-library=transform-library-paths=" + name,
         "--transform-interpreter"});
  }
  return Cache::fromEnvironment().getOrMake(
      {compiler.runId, join(compiler.command), file, text, schedule},
      [&] { return Strings{runMlirOpt(compiler, arguments, files)}; })[0];
} catch (const CandidateError &error) {
  if (error.status == Status::Timeout)
    throw MachineError(cat("cannot read ", file, ": ", error.what()));
  throw InputError(error.what());
}

/// A memref cannot have an unregistered attribute as its memory space.
static std::string withNumberedSpaces(std::string text) {
  for (auto [name, number] :
       {std::pair("global", "1"), std::pair("workgroup", "3"),
        std::pair("private", "5")}) {
    std::string attribute = cat("#gpu.address_space<", name, ">");
    for (size_t at = 0; (at = text.find(attribute, at)) != text.npos;)
      text.replace(at, attribute.size(), number);
  }
  return text;
}

UserFile UserFileParser::parse(const std::string &text,
                               const std::string &schedule) {
  bool canAsk = compiler.can.readsFiles;
  if (!schedule.empty() && !canAsk)
    throw InputError("a schedule needs an mlir-opt; give one as the compiler");
  checkSelfContained(text, file);
  checkSelfContained(schedule, scheduleFile);
  try {
    if (schedule.empty())
      return {.module = parseUserFile(own, text, file)};
  } catch (const InputError &) {
    if (!canAsk)
      throw;
  }
  UserFile result{.printed = print(text, schedule)};
  checkSelfContained(result.printed, file + ", as scheduled");
  checkParsable(result.printed, file + ", as printed");
  FirstError error(foreign, "");
  result.module =
      parseSourceString<ModuleOp>(withNumberedSpaces(result.printed),
                                  {&foreign, /*verifyAfterParse=*/false});
  if (!result.module)
    throw InputError(cat(file, ": xetune cannot read what ", compiler.name,
                         " makes of it: ", error.message));
  return result;
}

} // namespace xetune
