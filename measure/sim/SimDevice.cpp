#include "measure/sim/SimDevice.h"

#include "codegen/compiler/intel/Ocloc.h"
#include "measure/Binding.h"
#include "measure/sim/Module.h"

#include <cmath>

namespace xetune {
namespace {

class SimProgram : public Program {
public:
  SimProgram(const Candidate &candidate, const std::string &assembly)
      : signature(candidate.signature), architecture(candidate.architecture),
        module(candidate.native, assembly) {
    module.checkInstructions();
    for (const Tensor &tensor : signature.scratch)
      scratch.emplace_back(tensor);
  }

  void run(Buffers &buffers, const WorkgroupSample *sample) override {
    launchAll(buffers, sample);
  }

  std::optional<Counts> count(Buffers &buffers) override {
    return launchAll(buffers, nullptr);
  }

  std::vector<double> time(Buffers &, CacheMode, size_t) override {
    throw MachineError("the sim device takes no times");
  }

private:
  Counts launchAll(Buffers &buffers, const WorkgroupSample *sample) {
    std::ranges::for_each(scratch, &Buffer::poison);
    Counts counts;
    for (size_t i = 0; i < signature.launches.size(); ++i) {
      const Launch &launch = signature.launches[i];
      Binding bound = bindArguments(signature, launch, buffers, scratch);
      sim::Dispatch dispatch{.kernel = launch.kernel,
                             .grid = launch.workgroups(),
                             .block = launch.block,
                             .regions = std::move(bound.regions),
                             .sample = sample ? &(*sample)[i] : nullptr};
      for (uint64_t argument : bound.arguments)
        dispatch.arguments.push_back(sim::bytesOf(argument));
      counts += module.run(architecture, std::move(dispatch));
    }
    return counts;
  }

  Signature signature;
  Architecture architecture;
  sim::Module module;
  Buffers scratch;
};

class SimDevice : public Device {
public:
  SimDevice() : Device(describeSim()) {}

  bool runsSamples() const override { return true; }

  std::unique_ptr<Program> load(const Candidate &candidate) override {
    if (!ocloc)
      ocloc = Ocloc::find();
    if (!ocloc)
      sim::refuse("anything without a recent ocloc, which scripts/setup "
                  "installs");
    if (candidate.native.empty())
      sim::refuse("a kernel that has no machine code; try --device cpu");
    // The tuner holds the deadline.
    return std::make_unique<SimProgram>(
        candidate, ocloc->disassemble(candidate.native, INFINITY));
  }

private:
  std::optional<Ocloc> ocloc;
};

} // namespace

DeviceInfo describeSim() {
  DeviceInfo info = describeBuiltIn({DeviceId::Model, "sim"},
                                    "runs machine code on the host");
  info.needsOcloc = info.counts = true;
  return info;
}

std::unique_ptr<Device> openSimDevice() {
  return std::make_unique<SimDevice>();
}

} // namespace xetune
