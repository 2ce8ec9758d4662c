#include "codegen/compiler/SpirvModule.h"
#include "space/Error.h"

#include <gmock/gmock.h>

namespace xetune {
using namespace testing;

/// `!` gives a word as it is. Those here are a capability, a decoration, a
/// float encoding, a function hint and an instruction that SPIRV-Tools may not
/// know.
constexpr const char *kNewerModule = R"(
  OpCapability !6228
  OpMemoryModel Physical64 OpenCL
  OpEntryPoint Kernel %main "main"
  OpName %other "_Z7barrierj"
  OpDecorate %other LinkageAttributes "_Z12get_group_idj" Import
  OpDecorate %main !6442 !0 !1
  %void = OpTypeVoid
  %int = OpTypeInt 32 0
  !0x00040016 %bfloat !16 !0
  %pointer = OpTypePointer CrossWorkgroup %int
  %type = OpTypeFunction %void %pointer %int %bfloat
  %main = OpFunction %void !0x40000000 %type
  %a = OpFunctionParameter %pointer
  %b = OpFunctionParameter %int
  %c = OpFunctionParameter %bfloat
  !0x00021857 %a
  %other = OpFunction %void None %type
  %d = OpFunctionParameter %int
)";

TEST(SpirvModule, ReadsAModuleWithUnknownExtensions) {
  SpirvModule module(asBinarySpirv(kNewerModule));
  ASSERT_THAT(module.kernels, ElementsAre(Key("main")));
  EXPECT_THAT(module.kernels["main"].parameters, ElementsAre(0, 4, 2));
  EXPECT_THAT(module.symbols, ElementsAre("_Z12get_group_idj"));
}

TEST(SpirvModule, MarksAKernelOnce) {
  std::string marked = withThreadsPerEngine(asBinarySpirv(kNewerModule), 4);
  EXPECT_THAT(SpirvModule(marked).kernels["main"].semantics,
              ElementsAre("num-thread-per-eu 4"));
  EXPECT_EQ(withThreadsPerEngine(marked, 4), marked);
}

TEST(SpirvModule, RefusesWhatIsCutShort) {
  std::string whole = asBinarySpirv(kNewerModule);
  for (size_t size : {size_t{0}, size_t{20}, whole.size() - 4})
    EXPECT_THROW(SpirvModule(whole.substr(0, size)), CandidateError) << size;
}

} // namespace xetune
