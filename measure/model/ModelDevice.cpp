#include "measure/model/ModelDevice.h"

#include "measure/cpu/CpuDevice.h"
#include "measure/gpu/GpuDevice.h"
#include "measure/sim/Module.h"
#include "measure/sim/SimDevice.h"

namespace xetune {
namespace {

class ModelDevice : public Device {
public:
  ModelDevice() : Device(describeModel()) {}

  void setTimeout(double seconds) override { timeout = seconds; }

  /// The machine code is what ships, so that is verified where it can be. Any
  /// device will do, so a kernel without LLVM IR either goes to a driver's.
  std::unique_ptr<Program> load(const Candidate &candidate) override {
    try {
      return candidate.binary ? loadOn(*simulator, candidate)
                              : loadWithoutSim(candidate);
    } catch (const sim::Refusal &) {
      return loadWithoutSim(candidate);
    }
  }

private:
  std::unique_ptr<Program> loadWithoutSim(const Candidate &candidate) {
    try {
      return loadOn(*cpu, candidate);
    } catch (const NoBitcode &) {
      if (!fallback)
        for (const DeviceInfo &other : listGpuDevices())
          if (!fallback && !other.refusal)
            fallback = openDevice(other.selector);
      if (!fallback)
        throw;
      return loadOn(*fallback, candidate);
    }
  }

  std::unique_ptr<Program> loadOn(Device &device,
                                  const Candidate &candidate) const {
    device.setTimeout(timeout);
    std::unique_ptr<Program> program = device.load(candidate);
    program->delegate = &device;
    return program;
  }

  std::unique_ptr<Device> simulator = openSimDevice(), cpu = openCpuDevice(),
                          fallback;
  double timeout = 0;
};

} // namespace

DeviceInfo describeModel() {
  DeviceInfo info = describeBuiltIn(modelDevice(), "estimates for any target");
  info.runsBitcode = info.needsOcloc = true;
  return info;
}

std::unique_ptr<Device> openModelDevice() {
  return std::make_unique<ModelDevice>();
}

} // namespace xetune
