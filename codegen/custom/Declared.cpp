#include "codegen/custom/Declared.h"

#include "codegen/custom/TemplateKernel.h"
#include "space/Rules.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <bit>
#include <cmath>

namespace xetune {

static Scalar scalarOf(const DeclaredArgument &argument, double value) {
  const std::string &type = argument.dtype;
  if (type != "f32" && type != "i32" && type != "i64")
    throw InputError(unknownName("scalar type", type, {"f32", "i32", "i64"}));
  if (type == "f32" && std::abs(value) <= std::numeric_limits<float>::max())
    return {argument.name, type, llvm::formatv("{0:e9}", value).str(),
            sizeof(float), std::bit_cast<uint32_t>(float(value))};
  if (type == "f32" || !(std::abs(value) <= 0x1p53) ||
      value != std::floor(value) ||
      (type == "i32" && !llvm::isInt<32>(int64_t(value))))
    throw InputError(cat("the scalar ", argument.name, " is ", shortest(value),
                         ", which ", type, " cannot hold"));
  return Scalar::of(argument.name, int64_t(value), type);
}

static void declare(const DeclaredArgument &argument,
                    const std::map<std::string, double> &values,
                    const std::map<std::string, Shape> &shapes,
                    Signature &signature) {
  const auto &[name, role, dtype] = argument;
  Launch &launch = signature.launches.front();
  if (std::ranges::count(launch.arguments, name))
    throw InputError(cat("two arguments are named ", name));
  launch.arguments.push_back(name);
  if (Strings roles = {"input", "output", "inout", "scratch", "scalar"};
      !std::ranges::count(roles, role))
    throw InputError(unknownName("role", role, roles));
  if (role != "scratch")
    signature.order.push_back(name);
  if (role == "scalar") {
    if (!values.contains(name))
      throw InputError(cat("the scalar ", name, " needs a 'value'"));
    return signature.scalars.push_back(scalarOf(argument, values.at(name)));
  }
  if (!shapes.contains(name))
    throw InputError(cat("the tensor ", name, " needs a 'shape'"));
  Tensor tensor{.name = name,
                .type = parseElementType(dtype),
                .shape = shapes.at(name),
                .access = role == "input"   ? Access::Read
                          : role == "inout" ? Access::ReadWrite
                                            : Access::Write};
  if (packingOf(tensor.type) > 1)
    throw InputError(cat("declare ", name, " as the bytes that hold it"));
  checkSize(tensor);
  launch.memrefs[launch.arguments.size() - 1] = tensor.allExtents();
  (role == "scratch" ? signature.scratch : signature.tensors).push_back(tensor);
}

Signature declaredSignature(const CustomSpec &spec,
                            const std::map<std::string, double> &values,
                            const std::map<std::string, Shape> &shapes) {
  Signature signature{.launches = {{.kernel = spec.entry}}};
  for (size_t i = 0; i < spec.signature.size(); ++i)
    blamingKey(cat("signature.", i),
               [&] { declare(spec.signature[i], values, shapes, signature); });
  if (outputsOf(signature.tensors).empty())
    throw InputError("the signature needs an argument whose role is 'output' "
                     "or 'inout'",
                     "signature");
  return signature;
}

Instance declaredInstance(const InstanceRequest &request,
                          const Target &target) {
  Instance instance{.signature = request.signature};
  Launch &launch = instance.signature.launches.front();
  Dim3 grid = request.grid.value_or(Dim3{1, 1, 1});
  std::ranges::copy(grid, launch.grid.begin());
  launch.block = request.block.value_or(Dim3{kLanes, 1, 1});
  int64_t subgroups =
      ceilDiv(launch.block[0] * launch.block[1] * launch.block[2], kLanes);
  // A command may choose its own launch and register mode.
  if (std::string why;
      !target.compiler.can.writesKernels &&
      std::ranges::count(target.architecture.registerModes, request.grf) &&
      !fitsOneCore(target.architecture, 1, subgroups, request.grf, &why))
    instance.broken.push_back({"workgroup_size", why, Rule::Hardware});

  // It is taken to pass over each tensor once, and may do any arithmetic.
  Work &work = instance.work;
  work = {.workgroups = double(grid[0] * grid[1] * grid[2]),
          .subgroups = double(subgroups),
          .grf = request.grf,
          .streams = {{1, 0}}};
  instance.arithmetic = {.isAlgebraic = false, .error = 1};
  for (const Tensor &tensor : instance.signature.tensors) {
    auto bytes = double(tensor.bytes());
    work.memoryReadBytes += tensor.access == Access::Write ? 0 : bytes;
    work.memoryWriteBytes += tensor.isOutput() ? bytes : 0;
    work.l2Bytes += bytes / work.workgroups;
    instance.operations +=
        tensor.isOutput() ? double(product(tensor.shape)) : 0;
    instance.arithmetic.computesOnFloats |= !isInteger(tensor.type);
  }
  return instance;
}

std::string declaredSource(const CustomKernel &kernel, const Point &point) {
  const CustomSpec &spec = kernel.spec;
  const CompilerSpec &compiler = kernel.target.compiler;
  if (!compiler.can.writesKernels &&
      !(isOpenClC(spec.file) && compiler.kind == kBuiltInCompiler))
    throw InputError(cat("the compiler '", compiler.name, "' cannot compile ",
                         spec.file,
                         "; a file with a 'signature' is OpenCL C, ending in "
                         ".cl, for the built-in compiler, or anything for a "
                         "compiler command"));
  if (!isOpenClC(spec.file))
    return spec.text;
  Config macros = kernel.toConfig(point);
  macros.insert(spec.sizes.begin(), spec.sizes.end());
  // A macro would replace the parameter's name.
  for (const DeclaredArgument &argument : spec.signature)
    macros.erase(argument.name);
  for (const auto &[name, range] : kernel.problem.ranges)
    macros.erase(name);
  // These two would tell which files the host has.
  std::string text = "#undef __has_include\n#undef __has_include_next\n";
  for (const auto &[name, value] : macros)
    text += cat("#define ", name, " ", value, "\n");
  std::string file = spec.file;
  std::ranges::replace_if(
      file, [](char c) { return !llvm::isAlnum(c) && c != '.' && c != '-'; },
      '_');
  llvm::StringRef source = spec.text;
  source.consume_front("\xEF\xBB\xBF"); // A byte order mark.
  return cat(text, "#line 1 \"", file, "\"\n", source.str());
}

} // namespace xetune
