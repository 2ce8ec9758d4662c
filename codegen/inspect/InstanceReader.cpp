#include "codegen/inspect/Flow.h"
#include "codegen/inspect/Inspection.h"
#include "codegen/passes/FirstError.h"
#include "space/Error.h"
#include "space/Family.h"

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

/// The parser keeps where an argument was named, but not the name.
static std::string nameOf(BlockArgument argument, StringRef text) {
  if (auto at = dyn_cast<FileLineColLoc>(argument.getLoc())) {
    for (unsigned line = 1; line < at.getLine() && !text.empty(); ++line)
      text = text.split('\n').second;
    text = text.substr(at.getColumn() - 1);
    if (text.consume_front("%"))
      return text
          .take_while([](char c) { return llvm::isAlnum(c) || c == '_'; })
          .str();
  }
  return "";
}

static Tensor tensorOf(BlockArgument argument, const std::string &text) {
  auto type = dyn_cast<MemRefType>(argument.getType());
  if (!type || !type.hasStaticShape() || !type.getLayout().isIdentity() ||
      type.getRank() == 0 || llvm::is_contained(type.getShape(), 0) ||
      isShared(type))
    throw InputError("an argument must be a dense memref of constant shape; "
                     "write a size or a scalar as a placeholder");
  std::string element;
  llvm::raw_string_ostream(element) << type.getElementType();
  Tensor tensor{nameOf(argument, text), parseElementType(element),
                type.getShape().vec()};
  checkSize(tensor);
  return tensor;
}

static std::vector<Tensor> argumentsOf(gpu::GPUFuncOp kernel,
                                       const std::string &text,
                                       const std::string &file) {
  std::vector<Tensor> tensors;
  for (unsigned i = 0; i < kernel.getFunctionType().getNumInputs(); ++i) {
    BlockArgument argument = kernel.getArgument(i);
    try {
      Tensor tensor = tensorOf(argument, text);
      if (tensor.name.empty() ||
          std::ranges::count(tensors, tensor.name, &Tensor::name))
        tensor.name = cat("arg.", i);
      tensors.push_back(tensor);
    } catch (const InputError &error) {
      throw InputError(located(file, argument.getLoc(), error.what()));
    }
  }
  if (tensors.empty())
    throw InputError(located(file, kernel.getLoc(),
                             "the kernel needs an argument for its output"));
  return tensors;
}

static void noteAccesses(gpu::GPUFuncOp kernel, const std::string &file,
                         Instance &instance) {
  Tensor &output = instance.tensors.back();
  output.access = Access::Write;
  kernel.walk([&](Operation *op) {
    std::optional<MemoryAccess> access = MemoryAccess::of(op);
    if (!access || access->kind == MemoryAccess::Prefetch)
      return;
    SmallVector<unsigned> positions = argumentsBehind(access->place);
    for (unsigned position : positions) {
      if (position >= instance.tensors.size())
        continue; // An attribution.
      Tensor &tensor = instance.tensors[position];
      if (access->tile.attribute)
        instance.layouts.try_emplace(tensor.name, access->tile.layout);
      if (&tensor == &output && access->kind != MemoryAccess::Store)
        output.access = Access::ReadWrite;
      if (&tensor != &output && access->kind != MemoryAccess::Load &&
          positions.size() == 1)
        throw InputError(located(
            file, op->getLoc(),
            cat("this writes ", tensor.name,
                ", but a kernel has one output, and it is the last argument")));
    }
  });
}

int narrowOutputsOf(const std::vector<Tensor> &tensors) {
  return llvm::count_if(tensors, [](const Tensor &tensor) {
    return tensor.access != Access::Read && byteSize(tensor.type) == 2;
  });
}

static void noteArithmetic(gpu::GPUFuncOp kernel, Instance &instance) {
  instance.arithmetic = arithmeticOf(kernel, narrowOutputsOf(instance.tensors));
  for (auto [position, extent] : indexArguments(kernel, instance.arithmetic))
    if (position < instance.tensors.size() &&
        isInteger(instance.tensors[position].type))
      instance.indexExtents[instance.tensors[position].name] = extent;
}

static std::string signatureOf(const std::vector<Tensor> &tensors) {
  Words parts;
  for (const Tensor &tensor : tensors)
    parts.push_back(cat(
        tensor.name, ": ", join(tensor.shape, "x"), "x", toString(tensor.type),
        tensor.access == Access::ReadWrite ? " (read and written)" : ""));
  return cat("(", join(parts), ")");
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
    instance.tensors = argumentsOf(kernel, request.text, file);
    noteAccesses(kernel, file, instance);
    std::string own = signatureOf(instance.tensors);
    if (!request.arguments.empty() && own != signatureOf(request.arguments))
      throw InputError(located(
          file, kernel.getLoc(),
          cat("no knob may change the arguments, but they are ", own,
              " here and ", signatureOf(request.arguments), " elsewhere")));
  } catch (const InputError &error) {
    return {.broken = {{kMlirRule, error.what()}}};
  }

  try {
    instance.launch = {kernel.getName().str(), request.grid,
                       blockOf(kernel, request.block)};
  } catch (const InputError &error) {
    return {.broken = {
                {kLaunchRule, located(file, kernel.getLoc(), error.what())}}};
  }
  for (const Tensor &tensor : instance.tensors)
    instance.launch.arguments.push_back(tensor.name);
  noteArithmetic(kernel, instance);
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
