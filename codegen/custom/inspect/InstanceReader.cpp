#include "codegen/compiler/passes/FirstError.h"
#include "codegen/custom/inspect/Flow.h"
#include "codegen/custom/inspect/Inspection.h"
#include "space/Error.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/Regex.h"

using namespace mlir;

namespace xetune {

/// MLIR divides by a layout's entries while it parses, and recurses without
/// limit. Either would end the process.
static void screen(StringRef text, const std::string &file) {
  static const llvm::Regex notPositive(
      "(sg|inst|lane)_(layout|data) *= *\\[([^]]*[, ])?(0+|-[0-9]+) *[],]");
  constexpr int kMaxNesting = 200;
  int nesting = 0;
  for (int number = 1; !text.empty(); ++number) {
    StringRef line;
    std::tie(line, text) = text.split('\n');
    line = line.split("//").first;
    if ((line.contains("_layout") || line.contains("_data")) &&
        notPositive.match(line))
      throw InputError(
          cat(file, ":", number, ": a layout's sizes must be positive"));
    for (char c : line) {
      nesting +=
          int(StringRef("([{").contains(c)) - int(StringRef(")]}").contains(c));
      if (nesting > kMaxNesting)
        throw InputError(cat(file, ":", number, ": brackets nest more than ",
                             kMaxNesting, " deep"));
    }
  }
}

OwningOpRef<ModuleOp> parseUserFile(MLIRContext &context,
                                    const std::string &text,
                                    const std::string &file) {
  screen(text, file);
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

static gpu::GPUFuncOp soleKernel(ModuleOp module, const std::string &file) {
  auto modules = module.getOps<gpu::GPUModuleOp>();
  if (llvm::hasSingleElement(modules)) {
    gpu::GPUModuleOp kernels = *modules.begin();
    checkDialects(kernels, file,
                  {"affine", "arith", "gpu", "index", "math", "memref", "scf",
                   "ub", "vector", "xegpu"});
    auto functions = kernels.getOps<gpu::GPUFuncOp>();
    if (llvm::hasSingleElement(functions) && (*functions.begin()).isKernel())
      return *functions.begin();
  }
  throw InputError(file + " must have one gpu.module, with one gpu.func in it, "
                          "marked 'kernel'");
}

/// Throws `InputError` if nothing gives it, or if two things disagree.
static Dim3 blockOf(gpu::GPUFuncOp kernel, std::optional<Dim3> given) {
  if (auto known = kernel.getKnownBlockSize(); known && known->size() == 3) {
    Dim3 stated = {(*known)[0], (*known)[1], (*known)[2]};
    constexpr int64_t kMostLanes = 1 << 16;
    if (std::ranges::min(stated) < 1 || std::ranges::max(stated) > kMostLanes ||
        given.value_or(stated) != stated)
      throw InputError(
          cat("known_block_size is ", join(stated, "x"),
              given ? ", and the launch's block " : "",
              given ? join(*given, "x") : ", which cannot launch"));
    return stated;
  }
  kernel.walk([&](Operation *op) {
    auto access = MemoryAccess::of(op);
    if (!given && access && access->kind == MemoryAccess::Store &&
        access->tile.isForWorkgroup())
      given = {access->tile.subgroups() * kLanes, 1, 1};
  });
  if (!given)
    throw InputError("nothing says how many lanes a workgroup has; add "
                     "'block' to 'launch', as in {block: [64]}");
  return *given;
}

struct InstanceReader::State {
  std::string file;
  Architecture architecture;
  MLIRContext context{kernelDialects(), MLIRContext::Threading::DISABLED};
};

InstanceReader::InstanceReader(std::string file, Architecture architecture)
    : state(std::make_unique<State>()) {
  state->file = std::move(file);
  state->architecture = std::move(architecture);
  state->context.printOpOnDiagnostic(false);
}

InstanceReader::~InstanceReader() = default;

Instance InstanceReader::read(const InstanceRequest &request) {
  const std::string &file = state->file;
  Instance instance;
  OwningOpRef<ModuleOp> module;
  gpu::GPUFuncOp kernel;
  try {
    module = parseUserFile(state->context, request.text, file);
    kernel = soleKernel(*module, file);
    readSignature(kernel, file, request, instance);
    std::string own = describe(instance.signature);
    if (!request.signature.order.empty() && own != describe(request.signature))
      throw InputError(located(
          file, kernel.getLoc(),
          cat("no knob may change the arguments, but they are ", own,
              " here and ", describe(request.signature), " elsewhere")));
  } catch (const InputError &error) {
    return {.broken = {{kMlirRule, error.what()}}};
  }

  try {
    instance.launch = {.kernel = kernel.getName().str(),
                       .grid = request.grid,
                       .block = blockOf(kernel, request.block),
                       .arguments = instance.signature.order};
  } catch (const InputError &error) {
    return {.broken = {
                {kLaunchRule, located(file, kernel.getLoc(), error.what())}}};
  }
  instance.arithmetic =
      arithmeticOf(kernel, narrowOutputsOf(instance.signature));
  instance.indexExtents =
      indexTensors(kernel, instance.signature, instance.arithmetic);
  Inspection inspection{.file = file,
                        .architecture = state->architecture,
                        .kernel = kernel,
                        .level = levelOf(kernel),
                        .launch = instance.launch,
                        .grf = request.grf};
  instance.broken = checkRules(inspection);
  if (instance.broken.empty())
    countWork(inspection, instance);
  return instance;
}

} // namespace xetune
