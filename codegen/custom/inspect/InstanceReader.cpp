#include "codegen/compiler/passes/FirstError.h"
#include "codegen/custom/inspect/Flow.h"
#include "codegen/custom/inspect/Inspection.h"
#include "space/Error.h"

using namespace mlir;

namespace xetune {

/// Throws `InputError` if nothing gives it, or if two things disagree.
static Dim3 blockOf(Operation *kernel, std::optional<Dim3> given) {
  if (auto known = dyn_cast_if_present<DenseI32ArrayAttr>(
          attributeOf(kernel, "known_block_size"));
      known && known.size() == 3) {
    Dim3 stated = {known[0], known[1], known[2]};
    constexpr int64_t kMostLanes = 1 << 16;
    if (std::ranges::min(stated) < 1 || std::ranges::max(stated) > kMostLanes ||
        given.value_or(stated) != stated)
      throw InputError(
          cat("known_block_size is ", join(stated, "x"),
              given ? ", and the launch's block " : "",
              given ? join(*given, "x") : ", which cannot launch"));
    return stated;
  }
  kernel->walk([&](Operation *op) {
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

/// Drops the layouts, so that the work can be counted without them.
static void forgetLayouts(Operation *kernel) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](xegpu::TensorDescType block) -> Type {
    return xegpu::TensorDescType::get(block.getContext(), block.getShape(),
                                      block.getElementType(),
                                      block.getEncoding(), Attribute());
  });
  kernel->walk([&](Operation *op) {
    for (NamedAttribute attribute : op->getAttrDictionary())
      if (isa<xegpu::DistributeLayoutAttr>(attribute.getValue()))
        op->removeAttr(attribute.getName());
    replacer.replaceElementsIn(op, false, false, /*replaceTypes=*/true);
  });
}

struct InstanceReader::State {
  const Target &target;
  UserFileParser parser;

  void readLaunch(const KernelInFile &in, const InstanceRequest &request,
                  Instance &instance) const;
  void inspect(const KernelInFile &in, int64_t grf, Instance &instance) const;
};

InstanceReader::InstanceReader(std::string file, std::string scheduleFile,
                               const Target &target)
    : state(new State{.target = target,
                      .parser = {std::move(file), std::move(scheduleFile),
                                 target.compiler}}) {}

InstanceReader::~InstanceReader() = default;

std::string InstanceReader::plainFunctions(const std::string &text) {
  UserFile parsed = state->parser.parse(text, "");
  if (parsed.printed.empty())
    return text;
  eraseGpuCode(*parsed.module);
  std::string printed;
  llvm::raw_string_ostream stream(printed);
  parsed.module->print(
      stream, OpPrintingFlags().printGenericOpForm().enableDebugInfo());
  return printed;
}

void InstanceReader::State::readLaunch(const KernelInFile &in,
                                       const InstanceRequest &request,
                                       Instance &instance) const {
  Launch &launch = instance.signature.launches.front();
  launch.kernel = symbolOf(in.kernel);
  std::optional<Dim3> grid = request.grid;
  std::optional<Dim3> block = request.block;
  if (in.host) {
    grid = grid ? grid : in.host->grid;
    block = block || !request.followsHost ? block : in.host->block;
    if (!grid && request.willRun)
      throw InputError("the grid is known only at run time; add 'grid' to "
                       "'launch', as in {grid: [4, 4]}");
    if (!grid)
      instance.assumed.emplace_back("the grid");
  }
  if (grid)
    std::ranges::copy(*grid, launch.grid.begin());
  launch.block = blockOf(in.kernel, block);
}

void InstanceReader::State::inspect(const KernelInFile &in, int64_t grf,
                                    Instance &instance) const {
  instance.arithmetic =
      arithmeticOf(in.kernel, narrowOutputsOf(instance.signature));
  instance.indexExtents =
      indexTensors(in.kernel, instance.signature, instance.arithmetic);
  Inspection inspection{.file = in.file,
                        .architecture = target.architecture,
                        .kernel = in.kernel,
                        .level = instance.level,
                        .launch = instance.signature.launches.front(),
                        .grf = grf};
  instance.broken = checkRules(inspection, target.compiler);
  if (!instance.broken.empty())
    return;
  if (target.compiler.can.judgesKernels && !hasSoundLayouts(inspection))
    forgetLayouts(in.kernel);
  countWork(inspection, instance);
}

Instance InstanceReader::read(const InstanceRequest &request) {
  const std::string &file = state->parser.file;
  const CompilerSpec &compiler = state->target.compiler;
  Instance instance;
  const char *stage = kMlirRule;
  try {
    UserFile parsed = state->parser.parse(request.text, request.schedule);
    Operation *kernel = findKernel(*parsed.module, request.entry, file);
    KernelInFile in{.file = file,
                    .kernel = kernel,
                    .host = HostLaunch::of(kernel),
                    .fixesShapes = !compiler.can.passesShapes};
    if (!compiler.can.judgesKernels)
      checkDialects(kernel, file,
                    {"affine", "arith", "gpu", "index", "math", "memref", "scf",
                     "ub", "vector", "xegpu"});
    instance.module = symbolOf(kernel->getParentOp());
    instance.level = levelOf(kernel);
    instance.isForeign = !parsed.printed.empty();
    completeLayouts(kernel);
    readSignature(in, request, instance);

    stage = kLaunchRule;
    try {
      state->readLaunch(in, request, instance);
    } catch (const InputError &error) {
      throw InputError(located(file, kernel->getLoc(), error.what()));
    }
    stage = kMlirRule;
    state->inspect(in, request.grf, instance);
    if (!request.schedule.empty()) {
      adoptHostSignature(in, request, instance);
      instance.scheduledText = std::move(parsed.printed);
    }
    std::string own = describe(instance.signature);
    if (!request.signature.order.empty() && own != describe(request.signature))
      throw InputError(located(
          file, kernel->getLoc(),
          cat("no knob may change the arguments, but they are ", own,
              " here and ", describe(request.signature), " elsewhere")));
  } catch (const InputError &error) {
    return {.broken = {{stage, error.what()}}, .isForeign = instance.isForeign};
  }
  return instance;
}

} // namespace xetune
