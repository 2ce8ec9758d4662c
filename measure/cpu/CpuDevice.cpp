#include "measure/cpu/CpuDevice.h"
#include "measure/Binding.h"

#include "measure/cpu/Confined.h"
#include "measure/cpu/Jit.h"
#include "measure/cpu/Normalize.h"
#include "measure/cpu/Timing.h"
#include "measure/cpu/Workgroup.h"
#include "space/Error.h"
#include "space/Rules.h"

#include "llvm/IR/Module.h"

#include <cstring>

namespace xetune {

namespace {

class CpuProgram : public Program {
public:
  /// Lane code only moves values between built-ins, so optimizing it would cost
  /// more time than it saves.
  explicit CpuProgram(const Candidate &candidate)
      : signature(candidate.signature), architecture(candidate.architecture),
        jit(candidate.bitcode, /*optimize=*/false, [&](llvm::Module &module) {
          normalize(module, candidate.signature.launches);
          for (const Launch &launch : candidate.signature.launches)
            steps.push_back({.launch = launch,
                             .architecture = &architecture,
                             .kernel = resumable(module, launch.kernel)});
        }) {
    for (LoadedLaunch &step : steps) {
      if (std::string why;
          !fitsSlm(architecture, step.kernel.sharedBytes, &why))
        throw CandidateError(Status::CompileError, why);
      step.code = jit.find<ResumableKernel>(step.launch.kernel);
    }
    for (const Tensor &tensor : candidate.signature.scratch)
      scratch.emplace_back(tensor);
  }

  void run(Buffers &buffers, const WorkgroupSample *sample) override {
    std::ranges::for_each(scratch, &Buffer::poison);
    launchAll(buffers, sample, /*findsRaces=*/true);
  }

  std::vector<double> time(Buffers &buffers, CacheMode cache,
                           size_t count) override {
    if (cache == CacheMode::Warm)
      launchAll(buffers);
    return timeOnCpu([&] { launchAll(buffers); }, cache, count);
  }

private:
  /// A kernel may be launched twice.
  PhasedKernel resumable(llvm::Module &module, const std::string &name) const {
    for (const LoadedLaunch &step : steps)
      if (step.launch.kernel == name)
        return step.kernel;
    return makeResumable(*module.getFunction(name));
  }

  void launchAll(Buffers &buffers, const WorkgroupSample *sample = nullptr,
                 bool findsRaces = false) {
    for (size_t i = 0; i < steps.size(); ++i) {
      Binding bound =
          bindArguments(signature, steps[i].launch, buffers, scratch);
      steps[i].regions = std::move(bound.regions);
      steps[i].arguments = std::move(bound.arguments);
      steps[i].findsRaces = findsRaces;
      runWorkgroups(steps[i], sample ? &(*sample)[i] : nullptr);
    }
  }

  Signature signature;
  Architecture architecture;
  std::vector<LoadedLaunch> steps;
  Jit jit;
  Buffers scratch;
};

class CpuDevice : public Device {
public:
  CpuDevice() : Device(describeCpu()) {}
  bool runsSamples() const override { return true; }
  std::unique_ptr<Program> load(const Candidate &candidate) override {
    std::unique_ptr<Program> program = std::make_unique<CpuProgram>(candidate);
    return !candidate.isCustom ? std::move(program)
                               : confined(std::move(program));
  }
};

} // namespace

DeviceInfo describeCpu() {
  DeviceInfo info =
      describeBuiltIn({DeviceId::Cpu, "cpu"}, "runs LLVM IR on the host");
  info.runsBitcode = true;
  return info;
}

std::unique_ptr<Device> openCpuDevice() {
  return std::make_unique<CpuDevice>();
}

} // namespace xetune
