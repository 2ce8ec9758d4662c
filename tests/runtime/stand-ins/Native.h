// What the stand-ins make of native code, which they cannot execute.
#pragma once

#include "tests/runtime/stand-ins/Faults.h"

#include "llvm/Object/ObjectFile.h"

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

} // namespace stand_in
