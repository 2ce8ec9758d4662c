#include "measure/cpu/CpuDevice.h"

#include "measure/cpu/Subgroup.h"
#include "measure/cpu/Timing.h"
#include "space/Error.h"
#include "space/Layout.h"
#include "space/Text.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/TargetSelect.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>
#include <unistd.h>

namespace xetune {

template <typename T>
static T orFail(llvm::Expected<T> value) {
  if (!value)
    throw CandidateError(Status::CompileError, "cannot compile for the CPU: " +
                                                   toString(value.takeError()));
  return std::move(*value);
}

/// Lane code only moves values between built-ins, so optimizing it would cost
/// more time than it saves.
static std::unique_ptr<llvm::orc::LLJIT> createJit() {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  auto machine = orFail(llvm::orc::JITTargetMachineBuilder::detectHost());
  machine.setCodeGenOptLevel(llvm::CodeGenOptLevel::None);
  return orFail(llvm::orc::LLJITBuilder()
                    .setJITTargetMachineBuilder(std::move(machine))
                    .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
                    .create());
}

namespace {

class CpuProgram : public Program {
public:
  explicit CpuProgram(const Candidate &candidate) : jit(createJit()) {
    auto context = std::make_unique<llvm::LLVMContext>();
    auto module = orFail(llvm::parseBitcodeFile(
        llvm::MemoryBufferRef(candidate.lowered.bitcode, "kernels"), *context));
    module->setTargetTriple(jit->getTargetTriple());
    module->setDataLayout(jit->getDataLayout());
    for (const Launch &launch : candidate.source.launches) {
      // On the GPU such a launch fails, so it must not pass here.
      int64_t grf = candidate.source.grf;
      if (launch.block[0] > maxSubgroups(grf) * kLanes)
        throw CandidateError(Status::WrongResult,
                             cat("the GPU cannot launch a workgroup of ",
                                 launch.block[0], " lanes with ", grf,
                                 " registers"));
      steps.push_back(
          {launch, makeResumable(*module->getFunction(launch.kernel))});
    }
    llvm::cantFail(jit->addIRModule({std::move(module), std::move(context)}));
    for (Step &step : steps)
      step.code =
          orFail(jit->lookup(step.launch.kernel)).toPtr<ResumableKernel>();
    for (const Tensor &tensor : candidate.source.scratch)
      scratch.emplace_back(tensor);
  }

  void run(Buffers &buffers, const WorkgroupSample *sample) override {
    std::ranges::for_each(scratch, &Buffer::poison);
    launchAll(buffers, sample);
  }

  std::vector<double> time(Buffers &buffers, CacheMode cache,
                           size_t count) override {
    if (cache == CacheMode::Warm)
      launchAll(buffers, nullptr);
    return timeOnCpu([&] { launchAll(buffers, nullptr); }, cache, count);
  }

private:
  struct Step {
    Launch launch;
    PhasedKernel kernel;
    ResumableKernel *code = nullptr;
  };

  std::vector<Region> regionsOf(const Launch &launch, Buffers &buffers) {
    std::vector<Region> regions;
    for (const std::string &name : launch.arguments)
      for (Buffers *list : {&buffers, &scratch})
        for (Buffer &buffer : *list)
          if (const Tensor &tensor = buffer.tensor(); tensor.name == name)
            regions.push_back({buffer.mutableBytes().data(), tensor.bytes(),
                               tensor.access != Access::Read});
    return regions;
  }

  /// No built-in that passes the gates makes subgroups wait for each other, so
  /// each is a task of its own.
  void launchAll(Buffers &buffers, const WorkgroupSample *sample) {
    for (size_t i = 0; i < steps.size(); ++i) {
      const Step &step = steps[i];
      std::vector<Region> regions = regionsOf(step.launch, buffers);
      std::vector<Dim3> chosen;
      if (sample)
        chosen.assign((*sample)[i].begin(), (*sample)[i].end());
      const Dim3 &grid = step.launch.grid;
      int64_t workgroups =
          sample ? std::ssize(chosen) : grid[0] * grid[1] * grid[2];
      int64_t subgroups = step.launch.block[0] / kLanes;

      tbb::enumerable_thread_specific<SubgroupRunner> runners(
          step.code, std::cref(step.kernel), std::cref(regions));
      tbb::parallel_for(int64_t{0}, workgroups * subgroups, [&](int64_t task) {
        int64_t id = task / subgroups;
        runners.local().run(sample ? chosen[id]
                                   : Dim3{id % grid[0], id / grid[0] % grid[1],
                                          id / grid[0] / grid[1]},
                            task % subgroups);
      });
    }
  }

  std::unique_ptr<llvm::orc::LLJIT> jit;
  std::vector<Step> steps;
  Buffers scratch;
};

class CpuDevice : public Device {
public:
  CpuDevice() : Device(describeCpu()) {}
  bool runsSamples() const override { return true; }
  std::unique_ptr<Program> load(const Candidate &candidate) override {
    return std::make_unique<CpuProgram>(candidate);
  }
};

} // namespace

DeviceInfo describeCpu() {
  int64_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE);
  return {.selector = "cpu",
          .id = {DeviceId::Cpu, "cpu"},
          .driver = "built in",
          .memoryBytes = memory,
          .maxBufferBytes = memory};
}

std::unique_ptr<Device> openCpuDevice() {
  return std::make_unique<CpuDevice>();
}

} // namespace xetune
