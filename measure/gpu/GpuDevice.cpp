#include "measure/gpu/GpuDevice.h"

#include "measure/gpu/Emulation.h"
#include "measure/gpu/Flush.h"
#include "runtime/Loaded.h"
#include "space/Error.h"
#include "space/Text.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <cmath>

namespace xetune {
namespace {

/// The device's copies of the host's buffers, by name.
class DeviceMemory {
public:
  explicit DeviceMemory(runtime::Gpu &gpu) : gpu(gpu) {}

  /// Brings the copy up to date.
  const runtime::Handle &upload(const Buffer &buffer) {
    Copy &copy = copies[buffer.tensor().name];
    if (size_t bytes = buffer.bytes().size(); copy.bytes != bytes) {
      copy = {}; // Frees the old copy first.
      copy = {.bytes = bytes, .memory = gpu.allocate(bytes)};
    }
    if (copy.stamp != buffer.stamp())
      gpu.write(copy.memory, buffer.bytes());
    copy.stamp = buffer.stamp();
    return copy.memory;
  }

private:
  struct Copy {
    uint64_t stamp = 0;
    size_t bytes = 0;
    runtime::Handle memory;
  };
  runtime::Gpu &gpu;
  std::map<std::string, Copy> copies;
};

class GpuDevice : public Device {
public:
  GpuDevice(DeviceInfo info, std::unique_ptr<runtime::Gpu> opened,
            bool inlineBuiltins)
      : Device(std::move(info)), gpu(std::move(opened)), memory(*gpu),
        inlineBuiltins(inlineBuiltins) {}

  void setTimeout(double seconds) override { gpu->timeout = seconds; }
  std::unique_ptr<Program> load(const Candidate &candidate) override;
  runtime::Module moduleOf(const Candidate &candidate) const;
  const runtime::Sequence &flush(const Architecture &architecture);

  const std::unique_ptr<runtime::Gpu> gpu;
  DeviceMemory memory;

private:
  bool inlineBuiltins;
  runtime::Handle junk;
  std::optional<runtime::Loaded> flushing;
};

} // namespace

runtime::Module GpuDevice::moduleOf(const Candidate &candidate) const {
  if (candidate.spirv.empty() && info.emulated)
    throw InputError(cat(info.selector,
                         " is no Intel GPU, and the compiler gives only "
                         "machine code; verify it with --device sim"));
  runtime::Module module{.spirv = candidate.spirv};
  if ((candidate.loadsBinary || candidate.spirv.empty()) && !info.emulated)
    module.native = candidate.native;
  if (info.emulated)
    module.library = emulatedBuiltins(module.spirv, inlineBuiltins);
  else
    module.buildFlags = candidate.buildFlags;
  return module;
}

const runtime::Sequence &GpuDevice::flush(const Architecture &architecture) {
  if (flushing)
    return flushing->sequence();
  Candidate kernel = flushKernel(gpu->info.cacheBytes, architecture);
  // The data is random, since compressed data would not fill the cache.
  Buffer random(kernel.signature.scratch.front());
  random.fill(Buffer::Fill::Wide, 0);
  junk = gpu->allocate(random.bytes().size());
  gpu->write(junk, random.bytes());
  return flushing.emplace(*gpu, kernel.signature, moduleOf(kernel))
      .bind({}, [&](size_t) { return runtime::argumentFor(junk); });
}

namespace {

class GpuProgram : public Program {
public:
  GpuProgram(GpuDevice &device, const Candidate &candidate)
      : device(device), architecture(candidate.architecture),
        loaded(*device.gpu, candidate.signature, device.moduleOf(candidate)) {
    for (const Tensor &tensor : candidate.signature.scratch)
      scratch.emplace_back(tensor);
  }

  void run(Buffers &buffers, const WorkgroupSample *) override {
    std::ranges::for_each(scratch, &Buffer::poison);
    bind(buffers);
    device.gpu->run(sequence);
    for (Buffer &buffer : buffers)
      if (buffer.tensor().isOutput()) {
        const runtime::Handle &memory = device.memory.upload(buffer);
        device.gpu->read(memory, buffer.mutableBytes());
      }
  }

  std::vector<double> time(Buffers &buffers, CacheMode cache,
                           size_t count) override {
    bind(buffers);
    std::vector<const runtime::Sequence *> round = {&sequence};
    if (cache == CacheMode::Cold)
      round.insert(round.begin(), &device.flush(architecture));
    warmUp();
    return timeRounds(round, count);
  }

  std::optional<int64_t> spillBytes() const override {
    std::optional<int64_t> most;
    for (const runtime::Command &launch : sequence)
      most = std::max(most, launch.kernel.spillBytes);
    return most;
  }

  std::string nativeCode() const override {
    return device.gpu->nativeCode(sequence.front().kernel);
  }

private:
  /// The buffers are in the order of the signature's tensors.
  void bind(const Buffers &buffers) {
    loaded.bind({}, [&](size_t i) {
      return runtime::argumentFor(device.memory.upload(
          i < buffers.size() ? buffers[i] : scratch[i - buffers.size()]));
    });
  }

  /// Runs long enough for an idle GPU's clock to rise, in batches, so that a
  /// short kernel keeps the device busy too.
  void warmUp() {
    constexpr double kWarmUpUs = 25'000;
    size_t runs = 0;
    for (double warmed = 0; warmed < kWarmUpUs;) {
      // The runs so far say how many more are needed. The first may be slow.
      double missing =
          runs == 0 ? 1 : std::ceil((kWarmUpUs / warmed - 1) * double(runs));
      std::vector<double> times = timeRounds(
          {&sequence}, size_t(std::clamp<double>(missing, 1, kMostAtOnce)));
      double sum = std::accumulate(times.begin(), times.end(), 0.0);
      if (sum == 0)
        return; // The check against the peak reports a broken timer.
      warmed += sum;
      runs += times.size();
    }
  }

  /// The time of the last sequence of each round.
  std::vector<double>
  timeRounds(const std::vector<const runtime::Sequence *> &round,
             size_t count) {
    std::vector<double> samples;
    while (samples.size() < count) {
      std::vector<const runtime::Sequence *> queue;
      for (size_t i = 0; i < std::min(kMostAtOnce, count - samples.size()); ++i)
        llvm::append_range(queue, round);
      std::vector<double> times = device.gpu->time(queue);
      for (size_t i = round.size(); i <= times.size(); i += round.size())
        samples.push_back(times[i - 1]);
    }
    return samples;
  }

  /// Each launch in flight holds one of the driver's events.
  static constexpr size_t kMostAtOnce = 256;

  GpuDevice &device;
  Architecture architecture;
  runtime::Loaded loaded;
  const runtime::Sequence &sequence = loaded.sequence();
  Buffers scratch;
};

struct ListedGpu {
  DeviceInfo info;
  decltype(runtime::FoundGpu::open) open;
};

} // namespace

std::unique_ptr<Program> GpuDevice::load(const Candidate &candidate) {
  return std::make_unique<GpuProgram>(*this, candidate);
}

static DeviceInfo describe(const runtime::Api &api,
                           const runtime::GpuInfo &gpu) {
  DeviceInfo info{.id = {.kind = DeviceId::Other,
                         .name = cat(api.name, ":", gpu.name),
                         .identity = gpu.name},
                  .driver = gpu.driver,
                  .description = gpu.name,
                  .emulated = !gpu.isIntelGpu,
                  .memoryBytes = gpu.memoryBytes,
                  // Intel's driver lifts its limit when it is asked to.
                  .maxBufferBytes =
                      gpu.isIntelGpu ? gpu.memoryBytes : gpu.maxAllocationBytes,
                  .details = gpu};
  if (!gpu.isIntelGpu)
    return info;
  info.id.kind = DeviceId::Gpu;
  info.id.identity = "8086:" + llvm::utohexstr(gpu.pciId, true, 4);
  // Without a UUID, all GPUs of one model count as one, which is slow but safe.
  info.unit = gpu.uuid.empty() ? info.id.identity : llvm::toHex(gpu.uuid, true);
  info.refusal = runtime::whyUnsupported(gpu);
  return info;
}

static std::vector<ListedGpu> listOf(const runtime::Api &api) {
  std::vector<ListedGpu> all;
  for (const runtime::FoundGpu &found : api.discover())
    all.push_back({.info = describe(api, found.info), .open = found.open});
  std::ranges::stable_sort(all, {}, [](const ListedGpu &each) {
    return std::pair(each.info.refusal.has_value(), each.info.id.kind);
  });
  for (size_t i = 0; i < all.size(); ++i)
    all[i].info.selector = cat(api.name, ":", i);
  return all;
}

std::vector<DeviceInfo> listGpuDevices() {
  std::vector<DeviceInfo> all;
  for (const runtime::Api &api : runtime::apis())
    for (const ListedGpu &listed : listOf(api))
      all.push_back(listed.info);
  return all;
}

std::unique_ptr<Device> openGpuDevice(const std::string &selector,
                                      bool inlineBuiltins) try {
  for (const runtime::Api &api : runtime::apis())
    if (selector.starts_with(api.name + ":"))
      for (const ListedGpu &listed : listOf(api))
        if (listed.info.selector == selector)
          return std::make_unique<GpuDevice>(listed.info, listed.open(),
                                             inlineBuiltins);
  throw MachineError("it is gone");
} catch (const std::runtime_error &error) {
  throw MachineError(cat("cannot open ", selector, ": ", error.what()));
}

} // namespace xetune
