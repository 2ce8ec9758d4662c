#include "measure/opencl/OpenClDevice.h"

#include "measure/opencl/Api.h"
#include "measure/opencl/Emulation.h"
#include "space/Error.h"
#include "space/Text.h"

#include <algorithm>
#include <utility>

namespace xetune {
namespace {

/// Reads and writes data that does not compress: Battlemage could hold a
/// cache's worth of constants without evicting anything.
constexpr const char *kFlushSource = R"(
kernel void flush(global uint *junk) {
  size_t i = get_global_id(0);
  uint x = (junk[i] + (uint)i) * 2654435761u;
  junk[i] = x ^ x >> 15;
})";

/// Long enough for an idle GPU's clock to rise.
constexpr double kWarmUpUs = 25'000;
constexpr int kMaxWarmUpRuns = 1000;

class OpenClDevice : public Device {
public:
  OpenClDevice(const cl::Device &device, DeviceInfo info, bool inlineBuiltins)
      : Device(std::move(info)), device(device), context(device),
        queue(context, device, CL_QUEUE_PROFILING_ENABLE),
        inlineBuiltins(inlineBuiltins) {}

  std::unique_ptr<Program> load(const Candidate &candidate) override;
  cl::Program build(const Candidate &candidate);
  /// The device's copy of a buffer, brought up to date.
  const cl::Buffer &upload(const Buffer &buffer);
  void flushCache();

  cl::Device device;
  cl::Context context;
  cl::CommandQueue queue;

private:
  struct Copy {
    uint64_t stamp = 0;
    size_t bytes = 0;
    cl::Buffer memory;
  };
  bool inlineBuiltins;
  std::map<std::string, Copy> copies;
  cl::Kernel flush;
  cl::Buffer junk;
};

} // namespace

/// After a hang or a page fault Intel's driver answers with these codes, and
/// the context is of no further use. The tuner restarts its worker on any
/// crash.
template <typename Work>
static auto translatingErrors(const Work &work) {
  try {
    return work();
  } catch (const cl::BuildError &error) {
    std::string reason = describe(error);
    for (const auto &entry : error.getBuildLog())
      reason += ": " + entry.second;
    throw CandidateError(Status::CompileError, reason);
  } catch (const cl::Error &error) {
    switch (error.err()) {
    case CL_OUT_OF_RESOURCES:
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
      throw CandidateError(Status::Crash,
                           "the device was lost: " + describe(error));
    case CL_INVALID_VALUE:
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_PROGRAM_EXECUTABLE:
    case CL_LINK_PROGRAM_FAILURE:
      throw CandidateError(Status::CompileError, describe(error));
    default:
      throw MachineError(describe(error));
    }
  }
}

cl::Program OpenClDevice::build(const Candidate &candidate) {
  const std::string &spirv = candidate.lowered.spirv;
  cl::Program program(context, std::vector<char>(spirv.begin(), spirv.end()));
  if (!info.emulated) {
    program.build(device, candidate.source.buildFlags().c_str());
    return program;
  }
  cl::Program builtins(context, emulatedBuiltins(spirv, inlineBuiltins));
  builtins.compile("-cl-std=CL2.0");
  program.compile();
  return cl::linkProgram(program, builtins);
}

const cl::Buffer &OpenClDevice::upload(const Buffer &buffer) {
  std::span<const std::byte> bytes = buffer.bytes();
  Copy &copy = copies[buffer.tensor().name];
  if (copy.bytes != bytes.size()) {
    copy = {}; // Frees the old copy first.
    copy = {0, bytes.size(),
            cl::Buffer(context, CL_MEM_READ_WRITE, bytes.size())};
  }
  if (copy.stamp != buffer.stamp())
    queue.enqueueWriteBuffer(copy.memory, CL_TRUE, 0, bytes.size(),
                             bytes.data());
  copy.stamp = buffer.stamp();
  return copy.memory;
}

void OpenClDevice::flushCache() {
  // Twice the last-level cache, since replacement is not exactly LRU.
  constexpr cl_ulong kAtLeast = 32 << 20;
  size_t bytes = std::min<cl_ulong>(
      2 * std::max(kAtLeast, device.getInfo<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>()),
      info.maxBufferBytes);
  if (!flush()) {
    flush = cl::Kernel(cl::Program(context, kFlushSource, true), "flush");
    junk = cl::Buffer(context, CL_MEM_READ_WRITE, bytes);
    flush.setArg(0, junk);
  }
  queue.enqueueNDRangeKernel(flush, cl::NullRange, bytes / sizeof(cl_uint));
}

namespace {

class OpenClProgram : public Program {
public:
  OpenClProgram(OpenClDevice &owner, const Candidate &candidate)
      : owner(owner), source(candidate.source) {
    cl::Program program = owner.build(candidate);
    for (const Launch &launch : launches)
      kernels.emplace_back(program, launch.kernel.c_str());
    for (const Tensor &tensor : candidate.source.scratch)
      scratch.emplace_back(tensor);
  }

  void run(Buffers &buffers, const WorkgroupSample *) override {
    translatingErrors([&] {
      std::ranges::for_each(scratch, &Buffer::poison);
      bind(buffers);
      elapsedUs(enqueue());
      for (Buffer &buffer : buffers) {
        if (buffer.tensor().access == Access::Read)
          continue;
        cl::Buffer memory = owner.upload(buffer);
        std::span<std::byte> bytes = buffer.mutableBytes();
        owner.queue.enqueueReadBuffer(memory, CL_TRUE, 0, bytes.size(),
                                      bytes.data());
      }
    });
  }

  std::vector<double> time(Buffers &buffers, CacheMode cache,
                           size_t count) override {
    return translatingErrors([&] {
      bind(buffers);
      double warmed = 0;
      for (int i = 0; i < kMaxWarmUpRuns && warmed < kWarmUpUs; ++i)
        warmed += elapsedUs(enqueue());

      // All runs are queued before any is awaited, so the device never idles.
      std::vector<std::vector<cl::Event>> runs;
      while (runs.size() < count) {
        if (cache == CacheMode::Cold)
          owner.flushCache();
        runs.push_back(enqueue());
      }
      std::vector<double> samples(count);
      std::ranges::transform(runs, samples.begin(), elapsedUs);
      return samples;
    });
  }

  std::optional<int64_t> spillBytes() const override {
    return translatingErrors([&]() -> std::optional<int64_t> {
      if (owner.info.emulated ||
          !hasExtension(owner.device, "cl_intel_required_subgroup_size"))
        return std::nullopt;
      cl_ulong most = 0;
      for (const cl::Kernel &kernel : kernels) {
        cl_ulong bytes = 0;
        kernel.getWorkGroupInfo(owner.device, CL_KERNEL_SPILL_MEM_SIZE_INTEL,
                                &bytes);
        most = std::max(most, bytes);
      }
      return most;
    });
  }

private:
  void bind(const Buffers &buffers) {
    std::map<std::string, cl::Buffer> memory;
    for (const Buffers *list : {&buffers, &std::as_const(scratch)})
      for (const Buffer &buffer : *list)
        memory[buffer.tensor().name] = owner.upload(buffer);
    for (size_t i = 0; i < launches.size(); ++i)
      for (cl_uint index = 0; const std::string &name : launches[i].arguments)
        if (const Scalar *scalar = source.findScalar(name))
          kernels[i].setArg(index++, scalar->bytes.size(),
                            scalar->bytes.data());
        else
          kernels[i].setArg(index++, memory.at(name));
  }

  std::vector<cl::Event> enqueue() {
    std::vector<cl::Event> events(launches.size());
    for (size_t i = 0; i < launches.size(); ++i) {
      const Dim3 &grid = launches[i].grid;
      const Dim3 &block = launches[i].block;
      owner.queue.enqueueNDRangeKernel(
          kernels[i], cl::NullRange,
          cl::NDRange(grid[0] * block[0], grid[1] * block[1],
                      grid[2] * block[2]),
          cl::NDRange(block[0], block[1], block[2]), nullptr, &events[i]);
    }
    return events;
  }

  /// From the first launch's start to the last one's end, by the device's
  /// clock.
  static double elapsedUs(const std::vector<cl::Event> &events) {
    cl::Event::waitForEvents(events);
    return double(
               events.back().getProfilingInfo<CL_PROFILING_COMMAND_END>() -
               events.front().getProfilingInfo<CL_PROFILING_COMMAND_START>()) /
           1e3;
  }

  OpenClDevice &owner;
  KernelSource source;
  const std::vector<Launch> &launches = source.launches;
  std::vector<cl::Kernel> kernels;
  Buffers scratch;
};

} // namespace

std::unique_ptr<Program> OpenClDevice::load(const Candidate &candidate) {
  return translatingErrors(
      [&] { return std::make_unique<OpenClProgram>(*this, candidate); });
}

std::unique_ptr<Device> openOpenClDevice(const std::string &selector,
                                         bool inlineBuiltins) {
  try {
    for (auto &[device, info] : discoverOpenClDevices())
      if (info.selector == selector)
        return std::make_unique<OpenClDevice>(device, info, inlineBuiltins);
  } catch (const cl::Error &error) {
    throw MachineError(cat("cannot open ", selector, ": ", describe(error)));
  }
  throw MachineError(cat("device ", selector, " is gone"));
}

} // namespace xetune
