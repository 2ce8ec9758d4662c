// Reads a kernel's signature, and how it uses each argument.
#include "codegen/compiler/passes/FirstError.h"
#include "codegen/custom/inspect/Flow.h"
#include "codegen/custom/inspect/Inspection.h"
#include "space/Error.h"
#include "space/Family.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Support/DebugStringHelper.h"

#include <cmath>

using namespace mlir;

namespace xetune {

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

namespace {

struct ArgumentReader {
  /// `passed` is what the host passes for `argument`, or null. Returns the
  /// shape of a memref.
  std::optional<Shape> add(const std::string &name, BlockArgument argument,
                           mlir::Value passed, Signature &signature) const;
  Shape shapeFor(const std::string &name, MemRefType type,
                 mlir::Value passed) const;
  Tensor tensorOf(const std::string &name, MemRefType type,
                  const Shape &shape) const;
  double valueFor(const std::string &name, mlir::Value passed) const;

  const KernelInFile &in;
  const InstanceRequest &request;
  Strings &assumed;
};

} // namespace

Shape ArgumentReader::shapeFor(const std::string &name, MemRefType type,
                               mlir::Value passed) const {
  std::optional<Shape> shape;
  if (auto given = request.shapes.find(name); given != request.shapes.end())
    shape = given->second;
  else if (type.hasStaticShape())
    shape = type.getShape().vec();
  else if (passed && request.followsHost)
    shape = shapeOf(passed);
  if (shape && failed(verifyCompatibleShape(*shape, type.getShape())))
    throw InputError(cat("the shape ", join(*shape, "x"), " does not fit ",
                         name, ", which is a ", debugString(type)));
  if (shape)
    return *shape;
  Shape any = type.getShape().vec();
  std::ranges::replace(any, ShapedType::kDynamic, 64);
  if (request.willRun || in.fixesShapes)
    throw InputError(cat("the memref ", name,
                         " needs a shape; add 'arguments: {", name, ": [",
                         join(any), "]}' to the problem"));
  assumed.push_back("the shape of " + name);
  return any;
}

/// Whether a dense tensor of this shape is a value of the type.
static bool mayBeDense(MemRefType type, const Shape &shape) {
  if (!type.isStrided())
    return false;
  auto [strides, offset] = type.getStridesAndOffset();
  return (offset == 0 || ShapedType::isDynamic(offset)) &&
         succeeded(verifyCompatibleShape(strides, computeSuffixProduct(shape)));
}

Tensor ArgumentReader::tensorOf(const std::string &name, MemRefType type,
                                const Shape &shape) const {
  if (llvm::is_contained(shape, 0) || isShared(type) ||
      (request.willRun && !mayBeDense(type, shape)))
    throw InputError("a memref argument must be in global memory, not empty, "
                     "and dense; take a view of it inside the kernel");
  Tensor tensor{.name = name, .shape = shape.empty() ? Shape{1} : shape};
  Type element = type.getElementType();
  try {
    tensor.type = parseElementType(debugString(element));
  } catch (const InputError &) {
    if (request.willRun)
      throw;
    tensor.type = ElementType::U8;
    int64_t bits =
        element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 64;
    tensor.shape.push_back(ceilDiv(bits, 8));
  }
  checkSize(tensor);
  return tensor;
}

double ArgumentReader::valueFor(const std::string &name,
                                mlir::Value passed) const {
  if (auto given = request.values.find(name); given != request.values.end())
    return given->second;
  if (std::optional<double> value =
          passed && request.followsHost ? constantOf(passed) : std::nullopt)
    return *value;
  if (request.willRun)
    throw InputError(cat("the scalar ", name,
                         " needs a value; add 'arguments: {", name,
                         ": 1}' to the problem"));
  assumed.push_back(name);
  return 0;
}

static Scalar scalarOf(const std::string &name, Type type, double value) {
  Scalar scalar{.name = name, .type = debugString(type)};
  APInt bits;
  bool fits = false;
  if (isa<FloatType>(type)) {
    APFloat number = FloatAttr::get(type, value).getValue();
    bits = number.bitcastToAPInt();
    fits = number.isFinite() || !std::isfinite(value);
    // With every digit, and a point, which MLIR requires.
    SmallString<32> digits;
    number.toString(digits, 0, 0, /*TruncateZero=*/false);
    scalar.literal = number.isFinite()
                         ? digits.str().str()
                         : "0x" + llvm::toString(bits, 16, /*Signed=*/false);
  } else if (std::abs(value) <= 0x1p53 && value == std::floor(value)) {
    unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
    auto whole = int64_t(value);
    fits = llvm::isIntN(width, whole) || llvm::isUIntN(width, whole);
    bits = APInt(64, whole).trunc(width);
    scalar.literal = cat(whole);
  }
  if (!fits)
    throw InputError(cat("the scalar ", name, " is ", std::to_string(value),
                         ", which ", scalar.type, " cannot hold"));
  scalar.bytes = ceilDiv(bits.getBitWidth(), 8);
  scalar.value = int64_t(bits.getZExtValue());
  return scalar;
}

std::optional<Shape> ArgumentReader::add(const std::string &name,
                                         BlockArgument argument,
                                         mlir::Value passed,
                                         Signature &signature) const try {
  signature.order.push_back(name);
  Type type = argument.getType();
  if (auto memref = dyn_cast<MemRefType>(type)) {
    Shape shape = shapeFor(name, memref, passed);
    signature.tensors.push_back(tensorOf(name, memref, shape));
    return shape;
  }
  mlir::Value pointee = passed ? pointeeOf(passed) : nullptr;
  if (auto memref = pointee ? dyn_cast<MemRefType>(pointee.getType()) : nullptr)
    signature.tensors.push_back(
        tensorOf(name, memref, shapeFor(name, memref, pointee)));
  else if (type.isIntOrIndexOrFloat() &&
           (type.isIndex() || type.getIntOrFloatBitWidth() <= 64))
    signature.scalars.push_back(scalarOf(name, type, valueFor(name, passed)));
  else
    throw InputError("an argument must be a ranked memref or a number");
  return std::nullopt;
} catch (const InputError &error) {
  throw InputError(located(in.file, argument.getLoc(), error.what()));
}

/// A tensor is an output if the kernel may store to it.
static void noteAccesses(Operation *kernel, Instance &instance) {
  Signature &signature = instance.signature;
  std::set<Tensor *> read;
  std::set<Tensor *> written;
  kernel->walk([&](Operation *op) {
    std::optional<MemoryAccess> access = MemoryAccess::of(op);
    if (!access || access->kind == MemoryAccess::Prefetch)
      return;
    SmallVector<Tensor *> reached;
    for (unsigned position : argumentsBehind(access->place))
      for (Tensor &tensor : signature.tensors)
        // Attributions follow the arguments.
        if (position < signature.order.size() &&
            signature.order[position] == tensor.name)
          reached.push_back(&tensor);
    for (Tensor *tensor : reached) {
      if (access->tile.attribute)
        instance.layouts.try_emplace(tensor->name, access->tile.layout);
      if (access->kind != MemoryAccess::Store)
        read.insert(tensor);
    }
    // Of several tensors that an address is computed from, the last is taken.
    if (access->kind != MemoryAccess::Load && !reached.empty())
      written.insert(*llvm::max_element(reached));
  });
  // A kernel that stores nothing then fails as a wrong one does.
  if (written.empty())
    written.insert(&signature.tensors.back());
  for (Tensor *tensor : written)
    tensor->access = read.contains(tensor) ? Access::ReadWrite : Access::Write;
}

/// What a function that returns a new buffer calls it.
constexpr const char *kResultName = "result";

static std::string nameOrPosition(BlockArgument argument, StringRef text) {
  std::string name = nameOf(argument, text);
  return name.empty() ? cat("arg.", argument.getArgNumber()) : name;
}

/// The buffer of which a value is all, under another type.
static mlir::Value wholeBuffer(mlir::Value value) {
  while (isa_and_present<memref::CastOp, memref::MemorySpaceCastOp,
                         memref::CollapseShapeOp, memref::ExpandShapeOp>(
      value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

/// A scheduled kernel's argument takes its name from the payload.
static std::string nameFromHost(mlir::Value passed, size_t position,
                                const KernelInFile &in, StringRef text) {
  mlir::Value buffer = wholeBuffer(passed);
  if (auto argument = dyn_cast<BlockArgument>(buffer))
    return nameOrPosition(argument, text);
  if (!isa<MemRefType>(buffer.getType()))
    return cat("constant.", position);
  if (!llvm::any_of(
          in.host->op->getBlock()->back().getOperands(),
          [&](mlir::Value each) { return wholeBuffer(each) == buffer; }))
    throw InputError(located(in.file, buffer.getLoc(),
                             "the kernel takes a buffer that is neither an "
                             "argument nor the result of the payload"));
  return kResultName;
}

void readSignature(const KernelInFile &in, const InstanceRequest &request,
                   Instance &instance) {
  bool isScheduled = !request.schedule.empty();
  if (isScheduled && !in.host)
    throw InputError(in.file + ": the schedule leaves no gpu.launch_func");
  Signature &signature = instance.signature;
  Launch &launch = signature.launches.emplace_back();
  ArgumentReader reader{in, request, instance.assumed};
  auto type = cast<FunctionType>(
      cast<TypeAttr>(attributeOf(in.kernel, "function_type")).getValue());
  for (unsigned i = 0; i < type.getNumInputs(); ++i) {
    BlockArgument argument = in.kernel->getRegion(0).getArgument(i);
    mlir::Value passed = in.host && i < in.host->operands.size()
                             ? in.host->operands[i]
                             : nullptr;
    std::string name = isScheduled ? nameFromHost(passed, i, in, request.text)
                                   : nameOrPosition(argument, request.text);
    if (!isScheduled && std::ranges::count(signature.order, name))
      name = cat("arg.", i);
    if (std::optional<Shape> shape =
            reader.add(name, argument, passed, signature))
      launch.memrefs[i] = Extents(shape->begin(), shape->end());
  }
  if (signature.tensors.empty())
    throw InputError(located(in.file, in.kernel->getLoc(),
                             "the kernel needs an argument for its output"));
  launch.arguments = signature.order;
  noteAccesses(in.kernel, instance);
}

void adoptHostSignature(const KernelInFile &in, const InstanceRequest &request,
                        Instance &instance) {
  Operation *function = in.host->op->getParentOp();
  if (!isNamed(function, "func.func"))
    throw InputError(located(in.file, in.host->op->getLoc(),
                             "the schedule leaves the launch in a loop"));
  for (Operation &op : function->getRegion(0).getOps())
    if (&op != in.host->op && !isMemoryEffectFree(&op) &&
        !isNamed(&op, "memref.alloc", "memref.dealloc", "gpu.alloc",
                 "gpu.dealloc", "gpu.wait"))
      throw InputError(located(
          in.file, op.getLoc(),
          cat("the schedule must make one launch of the payload, but it also "
              "leaves ",
              op.getName().getStringRef())));

  Signature host{.launches = instance.signature.launches};
  ArgumentReader reader{in, request, instance.assumed};
  for (BlockArgument argument : function->getRegion(0).getArguments())
    reader.add(nameOrPosition(argument, request.text), argument, nullptr, host);
  for (const Tensor &used : instance.signature.tensors) {
    auto own = std::ranges::find(host.tensors, used.name, &Tensor::name);
    if (own == host.tensors.end()) {
      host.order.push_back(used.name);
      host.tensors.push_back(used);
    } else if (used.isOutput()) {
      // The kernel may take one buffer twice, to read and to write.
      own->access = std::ranges::count(instance.signature.order, used.name) > 1
                        ? Access::ReadWrite
                        : used.access;
    }
  }
  for (const Scalar &used : instance.signature.scalars)
    if (!host.findScalar(used.name))
      host.scalars.push_back(used);
  instance.signature = host;
  instance.hostFunction = symbolOf(function);
}

std::string describe(const Signature &signature) {
  std::map<std::string, std::string> types;
  for (const Tensor &tensor : signature.tensors)
    types[tensor.name] =
        cat(join(tensor.shape, "x"), "x", toString(tensor.type),
            std::array{"", " (written)",
                       " (read and written)"}[size_t(tensor.access)]);
  for (const Scalar &scalar : signature.scalars)
    types[scalar.name] = scalar.type;
  Strings parts;
  for (const std::string &name : signature.order)
    parts.push_back(cat(name, ": ", types[name]));
  return cat("(", join(parts), ")");
}

int narrowOutputsOf(const Signature &signature) {
  return llvm::count_if(signature.tensors, [](const Tensor &tensor) {
    return tensor.isOutput() && isNarrowFloat(tensor.type);
  });
}

std::map<std::string, int64_t> indexTensors(Operation *function,
                                            const Signature &signature,
                                            const Arithmetic &arithmetic) {
  std::map<std::string, int64_t> extents;
  for (auto [position, extent] : indexArguments(function, arithmetic))
    for (const Tensor &tensor : signature.tensors)
      if (position < signature.order.size() &&
          signature.order[position] == tensor.name && isInteger(tensor.type))
        extents[tensor.name] = extent;
  return extents;
}

} // namespace xetune
