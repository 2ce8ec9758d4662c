#include "codegen/compiler/Toolchain.h"

#include "codegen/compiler/Builtins.h"
#include "codegen/compiler/SpirvModule.h"
#include "codegen/compiler/external/UserProgram.h"
#include "codegen/compiler/intel/Zebin.h"
#include "codegen/kernels/Generate.h"
#include "space/Error.h"
#include "space/Rules.h"
#include "space/Versions.h"

#include "llvm/Support/FileSystem.h"

namespace xetune {

static std::string hashOf(const Executable &executable) {
  const Signature &signature = executable.signature;
  Strings parts = {executable.spirv.empty() ? executable.native
                                            : executable.spirv,
                   executable.buildFlags};
  for (const Launch &launch : signature.launches)
    parts.push_back(cat(join(launch.workgroups()), "/", join(launch.block)));
  for (const Launch &launch : signature.launches) {
    parts.push_back(launch.kernel);
    for (const std::string &name : launch.arguments)
      if (const Scalar *scalar = signature.findScalar(name))
        parts.emplace_back(reinterpret_cast<const char *>(&scalar->value.value),
                           scalar->bytes);
      else
        parts.push_back(name);
  }
  for (const Tensor &tensor : signature.scratch)
    parts.push_back(cat(tensor.bytes()));
  return hashOf(parts);
}

/// The last gate: what the lowered kernel asks of the GPU.
static void checkArchitecture(const Candidate &candidate) {
  const Architecture &architecture = candidate.architecture;
  int64_t grf = candidate.grf;
  for (const Launch &launch : candidate.signature.launches) {
    int64_t lanes = launch.block[0] * launch.block[1] * launch.block[2];
    if (lanes > architecture.maxSubgroups(grf) * kLanes)
      throw CandidateError(Status::CompileError,
                           cat("the GPU cannot launch a workgroup of ", lanes,
                               " lanes with ", grf, " registers"));
  }
  for (const auto &[symbol, builtin] : builtinsOf(candidate.spirv))
    if (const auto *message = std::get_if<BlockMessage>(&builtin);
        message && !architecture.has(*message))
      throw CandidateError(Status::CompileError,
                           cat("the GPU has no message for ",
                               symbol.starts_with("_Z")
                                   ? splitMangledName(symbol).first
                                   : std::string_view(symbol),
                               "; ", describeBlockLimits(architecture)));
}

/// An OpenCL driver for CPUs would link any other symbol to the host's own.
static void checkImports(const std::string &spirv) {
  for (const std::string &symbol : SpirvModule(spirv).symbols)
    if (splitMangledName(symbol).first.empty() &&
        !symbol.starts_with("__spirv_") &&
        !symbol.starts_with("__builtin_IB_") && !symbol.starts_with("llvm."))
      throw CandidateError(Status::CompileError, cat("the kernel uses ", symbol,
                                                     ", which is no built-in"));
}

Compiler &Toolchain::compilerFor(const CompilerSpec &spec) {
  if (spec.kind == kBuiltInCompiler)
    return builtIn;
  for (const CompilerKind &kind : compilerKinds())
    if (kind.key == spec.kind)
      return *(external = kind.make(spec, builtIn));
  throw InputError(cat("the compiler '", spec.name,
                       "' is only a name, and no program of that name was "
                       "found; give its path, as in --compiler '{mlir_opt: "
                       "PATH, name: ",
                       spec.name, "}'"));
}

void prepareCompiler(Target &target) {
  CompilerSpec &spec = target.compiler;
  Toolchain uncached(std::nullopt, Cache("", 0));
  Compiler &compiler = uncached.compilerFor(spec);
  if (spec.command.empty())
    return;
  if (!llvm::sys::fs::can_execute(spec.command.front()))
    throw InputError(cat("the compiler ", spec.command.front(),
                         " does not exist, or is not executable"));
  if (spec.version.empty()) {
    spec.version = compiler.version();
    // All builds of LLVM's main branch report one version for months.
    if (spec.version.empty() || spec.version.ends_with("git"))
      spec.version += cat(spec.version.empty() ? "" : "+", fingerprintOf(spec));
  }
  try {
    compiler.check(target);
  } catch (const std::runtime_error &error) {
    throw MachineError(
        cat(spec.command.front(),
            " cannot compile even an empty kernel: ", error.what()));
  }
}

Candidate Toolchain::compile(const Kernel &kernel, const Point &point,
                             bool withBitcode) {
  const Target &target = kernel.target;
  return finish(
      compilerFor(target.compiler).compile(kernel, point, withBitcode), target);
}

Candidate Toolchain::compile(KernelSource source, const Target &target) {
  return finish(builtIn.compile(std::move(source), target.architecture),
                target);
}

bool Toolchain::isRewritten(const Kernel &kernel, const Point &point,
                            const Candidate &candidate) try {
  return kernel.target.compiler.can.writesKernels &&
         compile(generate(kernel, point), kernel.target).hash != candidate.hash;
} catch (const CandidateError &) {
  return true;
}

Candidate Toolchain::finish(Candidate candidate, const Target &target) {
  const Architecture &architecture = target.architecture;
  candidate.architecture = architecture;
  if (candidate.spirv.empty()) {
    if (ocloc)
      ocloc->checkDevice(candidate.native, target.oclocDevice, timeout);
    candidate.hash = hashOf(candidate);
    candidate.binary = inspectZebin(candidate.native);
    return candidate;
  }
  const std::string &version = builtInTools().at("lowering");
  // Intel's compiler lets this mark override the flag, and takes the smallest
  // mode with so many threads. Outside these modes, that may be another one.
  if (128 <= candidate.grf && candidate.grf <= 256)
    candidate.spirv = withThreadsPerEngine(
        candidate.spirv, architecture.threadsPerEngine(candidate.grf));
  checkArchitecture(candidate);
  if (candidate.isCustom)
    checkImports(candidate.spirv);
  candidate.hash = hashOf(candidate);
  if (!ocloc)
    return candidate;

  const std::string &spirv = candidate.spirv;
  const std::string &flags = candidate.buildFlags;
  Strings built = cache.getOrMake(
      {version, ocloc->version, target.oclocDevice, flags, spirv}, [&] {
        return Strings{
            ocloc->compile(spirv, target.oclocDevice, flags, timeout)};
      });
  candidate.native = built[0];
  candidate.binary = inspectZebin(candidate.native);
  if (target.compiler.can.takesWorkgroupLevel)
    candidate.binary->level = candidate.level;
  return candidate;
}

} // namespace xetune
