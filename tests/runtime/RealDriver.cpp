// Usage: real-driver-tests API, under scripts/with-real-driver.
// The driver checks every call and compiles every module, but executes nothing.
#include "codegen/compiler/Toolchain.h"
#include "codegen/custom/Probes.h"
#include "codegen/custom/TemplateKernel.h"
#include "measure/Device.h"
#include "measure/gpu/GpuTarget.h"
#include "tests/Support.h"
#include "tuner/loop/SelfTest.h"

#include <gmock/gmock.h>

namespace xetune {
namespace {

using testing::Field;
using testing::Throws;

std::string api;

class RealDriver : public testing::Test {
protected:
  Candidate compile(const Problem &problem,
                    std::optional<Ocloc> ocloc = {}) const {
    auto kernel = bindKernel(problem, target);
    return Toolchain(std::move(ocloc), Cache::fromEnvironment())
        .compile(*kernel, defaultConfig(*kernel));
  }

  /// Gives the driver's spill size.
  std::optional<int64_t> launch(const Problem &problem) const {
    Buffers buffers;
    for (const Tensor &tensor : bindKernel(problem, target)->tensors())
      buffers.emplace_back(tensor);
    std::unique_ptr<Program> program = device->load(compile(problem));
    program->run(buffers);
    return program->spillBytes();
  }

  static std::unique_ptr<runtime::Gpu> open() {
    return std::ranges::find(runtime::apis(), api, &runtime::Api::name)
        ->discover()
        .at(0)
        .open();
  }

  static inline std::unique_ptr<Device> device;
  static inline Target target;

  static void SetUpTestSuite() {
    device = openDevice(api + ":0");
    target = targetOfGpu(device->info.details);
  }
  static void TearDownTestSuite() { device.reset(); }
};

TEST_F(RealDriver, BuildsAndLaunchesEveryFamily) {
  ASSERT_NO_THROW(findTarget(target.name));
  for (const std::string &family : selfTestFamilies())
    EXPECT_TRUE(launch(selfTestProblem(family, false))) << family;
}

TEST_F(RealDriver, BuildsAndLaunchesEveryProbe) {
  for (const Probe &probe : probesFor(target.architecture))
    EXPECT_TRUE(launch(probe.problem)) << probe.name;
}

TEST_F(RealDriver, TakesAColdTimingOfTwoLaunches) {
  auto kernel = bindKernel(gemm(16, 32, 256), target);
  Candidate split = Toolchain(std::nullopt, Cache::fromEnvironment())
                        .compile(*kernel, completed(*kernel, {{"split_k", 2}}));
  Buffers buffers;
  for (const Tensor &tensor : kernel->tensors())
    buffers.emplace_back(tensor);
  EXPECT_EQ(device->load(split)->time(buffers, CacheMode::Cold, 3).size(), 3);
}

TEST_F(RealDriver, LaunchesTheLargestWorkgroupOfEveryRegisterMode) {
  auto kernel = bindKernel(gemm(512, 16, 32), target);
  Buffers buffers;
  for (const Tensor &tensor : kernel->tensors())
    buffers.emplace_back(tensor);
  for (int64_t grf : target.architecture.registerModes) {
    Point point = completed(
        *kernel, {{"grf", grf},
                  {"sg_m", 8},
                  {"sg_n", 16},
                  {"wg_n", 16},
                  {"k_tile", 16},
                  {"wg_m", 8 * target.architecture.maxSubgroups(grf)}});
    Candidate candidate = Toolchain(Ocloc::find(), Cache::fromEnvironment())
                              .compile(*kernel, point);
    if (candidate.binary)
      EXPECT_EQ(candidate.binary->registers, grf);
    candidate.native.clear();
    EXPECT_NO_THROW(device->load(candidate)->run(buffers)) << grf;
  }
}

TEST_F(RealDriver, TheRegisterModeNeedsNoFlag) {
  auto kernel = bindKernel(selfTestProblem("matmul", true), target);
  Candidate large =
      Toolchain(std::nullopt, Cache::fromEnvironment())
          .compile(*kernel, completed(*kernel, classicTiles({{"grf", 256}})));
  Strings name = {large.signature.launches[0].kernel};
  auto gpu = open();
  EXPECT_EQ(gpu->load({.spirv = large.spirv}, name)[0].spillBytes, 0);

  std::string &spirv = large.spirv;
  std::string mark = "num-thread-per-eu ";
  spirv[spirv.find(mark) + mark.size()] = '8';
  EXPECT_GT(gpu->load({.spirv = spirv}, name)[0].spillBytes, 0);
}

TEST_F(RealDriver, LoadsWhatOclocBuilt) {
  Candidate candidate = compile(knownGoodProblem(), Ocloc::find());
  if (!candidate.binary)
    GTEST_SKIP() << "there is no ocloc; see scripts/setup";
  auto gpu = open();
  EXPECT_EQ(gpu->load({.native = candidate.native},
                      {candidate.signature.launches[0].kernel})[0]
                .spillBytes,
            candidate.binary->spillBytes);
}

TEST_F(RealDriver, RejectsWhatIsWrong) {
  auto rejected = Throws<CandidateError>(
      Field(&CandidateError::status, Status::CompileError));
  auto gpu = open();
  std::string spirv = compile(knownGoodProblem()).spirv;
  EXPECT_THAT([&] { gpu->load({.spirv = spirv}, {"absent"}); }, rejected);
  EXPECT_THAT([&] { gpu->load({.native = spirv.substr(64)}, {}); }, rejected);
}

TEST_F(RealDriver, AllocatesPastItsStatedLimit) {
  auto gpu = open();
  ASSERT_LT(gpu->info.maxAllocationBytes, gpu->info.memoryBytes);
  EXPECT_TRUE(gpu->allocate(gpu->info.maxAllocationBytes + 4096));
}

} // namespace
} // namespace xetune

int main(int count, char **arguments) {
  testing::InitGoogleMock(&count, arguments);
  xetune::enableCustomKernels();
  xetune::api = arguments[1];
  return RUN_ALL_TESTS();
}
