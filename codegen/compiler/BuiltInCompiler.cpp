#include "codegen/compiler/Compiler.h"
#include "codegen/kernels/Generate.h"
#include "codegen/system/Files.h"
#include "space/Versions.h"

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
  for (const Launch &launch : source.launches) {
    key.push_back(launch.kernel);
    for (const auto &[position, shape] : launch.memrefs)
      key.push_back(join(shape));
  }
  return cache.getOrMake(key, [&] {
    if (!lowering)
      lowering.emplace(timeout);
    return lower(*lowering);
  });
}

Compilation BuiltInCompiler::compile(KernelSource source,
                                     const Architecture &architecture) {
  Strings modules =
      getOrLower("lower", source, architecture, [&](Lowering &passes) {
        LoweredModule lowered = passes.lower(source, architecture);
        return Strings{lowered.bitcode, lowered.spirv};
      });
  return {.source = std::move(source),
          .lowered = {.bitcode = modules[0], .spirv = modules[1]}};
}

Compilation BuiltInCompiler::compile(const Kernel &kernel, const Point &point,
                                     bool) {
  return compile(generate(kernel, point), kernel.target.architecture);
}

std::string BuiltInCompiler::toLanes(const KernelSource &source,
                                     const Architecture &architecture) {
  return getOrLower("lanes", source, architecture, [&](Lowering &passes) {
    return Strings{passes.toLanes(source, architecture)};
  })[0];
}

std::string BuiltInCompiler::writeInput(const Kernel &kernel,
                                        const Point &point,
                                        const std::string &folder) {
  writeFile(folder + "/kernel.mlir", generate(kernel, point).xegpu);
  return "";
}

} // namespace xetune
