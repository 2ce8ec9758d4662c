#include "codegen/compiler/Compiler.h"
#include "codegen/compiler/intel/OpenClC.h"
#include "codegen/kernels/Generate.h"
#include "codegen/system/Files.h"
#include "space/Versions.h"
#include "space/custom/Custom.h"

namespace xetune {

Strings
BuiltInCompiler::getOrLower(const char *step, const KernelSource &source,
                            const Architecture &architecture,
                            const std::function<Strings(Lowering &)> &lower) {
  Strings key = {step,
                 builtInTools().at("lowering"),
                 builtInTools().at("llvm"),
                 source.xegpu,
                 source.file,
                 source.module,
                 cat(int(architecture.checksBoundsByWord))};
  for (const Launch &launch : source.signature.launches) {
    key.push_back(launch.kernel);
    for (const auto &[position, extents] : launch.memrefs)
      for (const Extent &extent : extents)
        key.push_back(cat(extent.most, extent.isFixed() ? "" : "?"));
  }
  return cache.getOrMake(key, [&] {
    if (!lowering)
      lowering.emplace(timeout);
    return lower(*lowering);
  });
}

/// A user's kernel may ask a memref for a size that follows from a range.
static void passRunTimeSizes(KernelSource &source) {
  for (Launch &launch : source.signature.launches)
    for (const auto &[position, extents] : launch.memrefs)
      for (size_t dim = 0; dim < extents.size(); ++dim)
        if (!extents[dim].isFixed()) {
          std::string name = sizeArgument(launch.arguments[position], dim);
          launch.arguments.push_back(name);
          source.signature.scalars.push_back(Scalar::of(name, extents[dim]));
        }
}

Candidate BuiltInCompiler::compile(KernelSource source,
                                   const Architecture &architecture) {
  if (!source.file.empty())
    passRunTimeSizes(source);
  Strings modules =
      getOrLower("lower", source, architecture, [&](Lowering &passes) {
        LoweredModule lowered = passes.lower(source, architecture);
        return Strings{lowered.bitcode, lowered.spirv};
      });
  return {source, {.bitcode = modules[0], .spirv = modules[1]}};
}

Candidate BuiltInCompiler::compile(const Kernel &kernel, const Point &point,
                                   bool) {
  KernelSource source = generate(kernel, point);
  return isOpenClC(source.file)
             ? compileOpenClC(std::move(source), kernel.target, cache, timeout)
             : compile(std::move(source), kernel.target.architecture);
}

std::string BuiltInCompiler::handOver(const KernelSource &source,
                                      const Architecture &architecture,
                                      HandOver form) {
  return getOrLower(cat("hand over ", int(form)).c_str(), source, architecture,
                    [&](Lowering &passes) {
                      return Strings{
                          passes.handOver(source, architecture, form)};
                    })[0];
}

std::string BuiltInCompiler::writeInput(const Kernel &kernel,
                                        const Point &point,
                                        const std::string &folder) {
  writeFile(cat(folder, "/", sourceName(kernel.problem)),
            generate(kernel, point).xegpu);
  return "";
}

} // namespace xetune
