#include "tests/runtime/stand-ins/CpuModule.h"

#include "codegen/compiler/SpirvModule.h"
#include "codegen/compiler/Toolchain.h"
#include "codegen/system/Files.h"
#include "measure/cpu/Workgroup.h"
#include "space/Explain.h"
#include "space/Family.h"
#include "tests/runtime/stand-ins/Faults.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/MemoryBuffer.h"

#include <set>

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

/// Nothing for another kind of entry, or for one that is half written.
static std::optional<LoweredModule> readModule(const std::string &path) {
  auto contents = llvm::MemoryBuffer::getFile(path);
  llvm::StringRef entry = contents ? (*contents)->getBuffer() : "";
  LoweredModule module{.bitcode = takePart(entry), .spirv = takePart(entry)};
  if (!module.bitcode.starts_with("BC") || entry.empty())
    return std::nullopt;
  return module;
}

static std::string bitcodeFor(const std::string &spirv) {
  const Target &target = findTarget(kDefaultTarget);
  const Architecture &architecture = target.architecture;
  static std::set<std::string> seen;
  static std::map<std::string, std::string> pathsBySpirv;
  // The second pass also reads again the files that the first has passed over.
  for (int pass = 0; pass < 2 && !pathsBySpirv.contains(spirv); ++pass) {
    if (pass == 1)
      seen.clear();
    std::error_code absent;
    for (const auto &file : std::filesystem::directory_iterator(
             setting("XETUNE_CACHE_DIR"), absent))
      if (auto module = seen.insert(file.path()).second
                            ? readModule(file.path())
                            : std::nullopt)
        for (int64_t grf : architecture.registerModes)
          pathsBySpirv[withThreadsPerEngine(
              module->spirv, architecture.registersPerEngine / grf)] =
              file.path();
  }
  if (auto found = pathsBySpirv.find(spirv); found != pathsBySpirv.end())
    return readModule(found->second).value().bitcode;
  auto known = bindKernel(knownGoodProblem(), target);
  for (int64_t grf : architecture.registerModes) {
    Candidate candidate =
        Toolchain(std::nullopt, Cache("", 0))
            .compile(*known, explain(*known, {{"grf", grf}}).point);
    if (candidate.spirv == spirv)
      return candidate.bitcode;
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
