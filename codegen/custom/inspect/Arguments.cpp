// Reads a kernel's signature, and how it uses each argument.
#include "codegen/compiler/passes/FirstError.h"
#include "codegen/custom/inspect/Flow.h"
#include "codegen/custom/inspect/Inspection.h"
#include "space/Error.h"
#include "space/Family.h"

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

static Tensor tensorOf(const std::string &name, MemRefType type) {
  if (!type.hasStaticShape() || !type.getLayout().isIdentity() ||
      type.getRank() == 0 || llvm::is_contained(type.getShape(), 0) ||
      isShared(type))
    throw InputError("a memref argument must be dense and of constant shape; "
                     "write a size as a placeholder");
  Tensor tensor{.name = name,
                .type = parseElementType(debugString(type.getElementType())),
                .shape = type.getShape().vec()};
  checkSize(tensor);
  return tensor;
}

static Scalar scalarOf(const std::string &name, Type type,
                       const std::map<std::string, double> &values) {
  Scalar scalar{.name = name, .type = debugString(type)};
  if (!llvm::is_contained<std::string>(
          {"f16", "f32", "i8", "i16", "i32", "i64", "index"}, scalar.type))
    throw InputError("an argument must be a memref, or a scalar of f16, f32, "
                     "i8, i16, i32, i64 or index");
  auto given = values.find(name);
  if (given == values.end())
    throw InputError(cat("the scalar ", name,
                         " needs a value; add 'arguments: {", name,
                         ": 1}' to the problem"));

  double value = given->second;
  APInt bits;
  bool fits = false;
  if (isa<FloatType>(type)) {
    APFloat number = FloatAttr::get(type, value).getValue();
    bits = number.bitcastToAPInt();
    fits = number.isFinite();
    // With every digit, and a point, which MLIR requires.
    SmallString<32> digits;
    number.toString(digits, 0, 0, /*TruncateZero=*/false);
    scalar.literal = digits.str();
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
  scalar.bytes.assign(reinterpret_cast<const char *>(bits.getRawData()),
                      bits.getBitWidth() / 8);
  return scalar;
}

/// A tensor is an output if the kernel may store to it.
static void noteAccesses(gpu::GPUFuncOp kernel, Instance &instance) {
  Signature &signature = instance.signature;
  std::set<Tensor *> read;
  std::set<Tensor *> written;
  kernel.walk([&](Operation *op) {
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

void readSignature(gpu::GPUFuncOp kernel, const std::string &file,
                   const InstanceRequest &request, Instance &instance) {
  Signature &signature = instance.signature;
  for (unsigned i = 0; i < kernel.getFunctionType().getNumInputs(); ++i) {
    BlockArgument argument = kernel.getArgument(i);
    std::string name = nameOf(argument, request.text);
    if (name.empty() || std::ranges::count(signature.order, name))
      name = cat("arg.", i);
    signature.order.push_back(name);
    try {
      if (auto memref = dyn_cast<MemRefType>(argument.getType()))
        signature.tensors.push_back(tensorOf(name, memref));
      else
        signature.scalars.push_back(
            scalarOf(name, argument.getType(), request.values));
    } catch (const InputError &error) {
      throw InputError(located(file, argument.getLoc(), error.what()));
    }
  }
  if (signature.tensors.empty())
    throw InputError(located(file, kernel.getLoc(),
                             "the kernel needs an argument for its output"));
  noteAccesses(kernel, instance);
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
    return tensor.isOutput() && byteSize(tensor.type) == 2;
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
