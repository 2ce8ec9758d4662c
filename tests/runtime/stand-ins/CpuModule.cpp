#include "tests/runtime/stand-ins/CpuModule.h"

#include "codegen/compiler/Toolchain.h"
#include "codegen/compiler/intel/RegisterMode.h"
#include "codegen/system/Files.h"
#include "measure/cpu/Workgroup.h"
#include "space/Explain.h"
#include "space/Family.h"
#include "tests/runtime/stand-ins/Faults.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace xetune;

namespace stand_in {

/// An entry of the cache is its parts, each after its length and a colon.
static std::string takePart(llvm::StringRef &entry) {
  size_t size = 0;
  if (entry.consumeInteger(10, size) || !entry.consume_front(":"))
    return "";
  std::string part = entry.take_front(size).str();
  entry = entry.substr(size);
  return part;
}

static std::string bitcodeFor(const std::string &spirv) {
  const Target &target = findTarget(kDefaultTarget);
  const Architecture &architecture = target.architecture;
  std::error_code absent;
  for (const auto &file : std::filesystem::directory_iterator(
           setting("XETUNE_CACHE_DIR"), absent)) {
    // Another worker may have renamed it since.
    auto contents = llvm::MemoryBuffer::getFile(file.path().string());
    llvm::StringRef entry = contents ? (*contents)->getBuffer() : "";
    std::string bitcode = takePart(entry);
    std::string cached = takePart(entry);
    if (!bitcode.starts_with("BC") || entry.empty())
      continue;
    for (int64_t grf : architecture.registerModes)
      if (spirv ==
          withThreadsPerEngine(cached, architecture.registersPerEngine / grf))
        return bitcode;
  }
  auto known = bindKernel(knownGoodProblem(), target);
  for (int64_t grf : architecture.registerModes) {
    Candidate candidate =
        Toolchain(std::nullopt, Cache("", 0))
            .compile(*known, explain(*known, {{"grf", grf}}).point);
    if (candidate.lowered.spirv == spirv)
      return candidate.lowered.bitcode;
  }
  throw std::logic_error(
      "the stand-in needs XETUNE_CACHE_DIR to hold this module");
}

CpuModule::CpuModule(const std::string &spirv)
    : jit(bitcodeFor(spirv), /*optimize=*/false, [&](llvm::Module &module) {
        Strings names;
        for (llvm::Function &function : module)
          if (function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL)
            names.push_back(function.getName().str());
        for (const std::string &name : names)
          kernels[name] = makeResumable(*module.getFunction(name));
      }) {}

void CpuModule::run(const Launch &launch, std::vector<uint64_t> arguments,
                    std::vector<Region> regions) {
  runWorkgroups({.launch = launch,
                 .architecture = &findTarget(kDefaultTarget).architecture,
                 .kernel = kernels.at(launch.kernel),
                 .code = jit.find<ResumableKernel>(launch.kernel),
                 .regions = std::move(regions),
                 .arguments = std::move(arguments)},
                nullptr);
}

} // namespace stand_in
