// What the stand-ins make of native code.
#pragma once

#include "codegen/compiler/intel/Ocloc.h"
#include "measure/sim/Module.h"
#include "tests/runtime/stand-ins/Faults.h"

#include "llvm/Object/ObjectFile.h"

#include <cmath>

namespace stand_in {

/// What a stand-in's own compiler puts in front of the SPIR-V.
constexpr std::string_view kOwnCode = "stand-in";

/// Intel's compiler keeps its input in a section. Empty under
/// STAND_IN_REFUSE_NATIVE, as if the code were for another die.
inline std::string spirvInside(llvm::StringRef zebin) {
  if (!setting("STAND_IN_REFUSE_NATIVE").empty())
    return "";
  noteBuild("native");
  if (zebin.consume_front(kOwnCode))
    return zebin.str();

  auto elf = llvm::cantFail(
      llvm::object::ObjectFile::createELFObjectFile({zebin, "zebin"}));
  for (llvm::object::SectionRef section : elf->sections())
    if (llvm::cantFail(section.getName()) == ".spv")
      return llvm::cantFail(section.getContents()).str();
  return "";
}

/// The code of Intel's compiler runs on the simulator.
class MachineCode {
public:
  explicit MachineCode(const std::string &code = "")
      : zebin(code.starts_with("\177ELF") ? code : "") {}

  /// False for any other code, or if there is no ocloc to decode it.
  bool load() {
    if (!module && !zebin.empty())
      if (std::optional<xetune::Ocloc> ocloc = xetune::Ocloc::find())
        module = std::make_unique<xetune::sim::Module>(
            zebin, ocloc->disassemble(zebin, INFINITY));
    return module != nullptr;
  }

  /// Throws `CandidateError` for what is undefined on a GPU.
  void run(const xetune::Launch &launch, const std::vector<uint64_t> &arguments,
           const std::vector<xetune::Region> &regions) {
    using namespace xetune;
    sim::Dispatch dispatch{.kernel = launch.kernel,
                           .grid = launch.workgroups(),
                           .block = launch.block,
                           .regions = regions};
    for (uint64_t argument : arguments)
      dispatch.arguments.push_back(sim::bytesOf(argument));
    module->run(findTarget(kDefaultTarget).architecture, dispatch);
  }

private:
  std::string zebin;
  std::unique_ptr<xetune::sim::Module> module;
};

} // namespace stand_in
