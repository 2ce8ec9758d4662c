// Does the work of the driver and the thread dispatcher: fills in each thread's
// first registers and its payload, and lets a workgroup's threads take turns.
#include "measure/emulator/Grid.h"
#include "measure/sim/Module.h"
#include "measure/sim/Thread.h"
#include "space/Error.h"
#include "space/Layout.h"
#include "space/Text.h"

#include "llvm/ADT/StringExtras.h"

#include <numbers>
#include <numeric>

namespace xetune::sim {
namespace {

/// The payload that all threads share, and the SLM that it allocates.
struct Arguments {
  std::vector<std::byte> bytes;
  int64_t sharedBytes;
};

/// The threads of one workgroup at a time.
class Core {
public:
  Core(const Kernel &kernel, const Dispatch &dispatch,
       const Arguments &arguments, const LaunchMemory &launch, Survey *survey);
  void run(const Dim3 &workgroup);
  Counts counts() const;

  /// Those of the workgroups so far.
  int64_t instructions = 0;

private:
  void start(Thread &thread, const Dim3 &workgroup);
  Thread::Stop resume(Thread &thread, const Dim3 &workgroup);
  std::string placeOf(const Thread &thread) const;

  const Kernel &kernel;
  const Dispatch &dispatch;
  WorkgroupMemory memory;
  Barriers barriers;
  int64_t workgroups = 0;
  std::vector<Thread> threads;
  /// For each thread, what it finds in r1.
  std::vector<std::array<std::byte, kRegisterBytes>> inlined;
};

} // namespace

static std::string bytesOfSizes(const Dim3 &sizes, const Dim3 &by = {1, 1, 1}) {
  return bytesOf(std::array{uint32_t(sizes[0] * by[0]),
                            uint32_t(sizes[1] * by[1]),
                            uint32_t(sizes[2] * by[2])});
}

static int64_t lanesOf(const Dim3 &block) {
  return block[0] * block[1] * block[2];
}

static std::string
valueOf(const PayloadField &field, const Dispatch &dispatch,
        const std::map<std::string, std::vector<std::byte>> &data) {
  const std::string &type = field.type;
  if (type == "arg_byvalue" || type == "arg_bypointer" ||
      type == "buffer_address") {
    if (field.argument >= dispatch.arguments.size())
      throw CandidateError(Status::CompileError,
                           cat(dispatch.kernel, " takes more than its ",
                               dispatch.arguments.size(), " arguments"));
    return llvm::StringRef(dispatch.arguments[field.argument])
        .substr(field.sourceOffset)
        .str();
  }
  if (type == "local_size" || type == "enqueued_local_size")
    return bytesOfSizes(dispatch.block);
  if (type == "group_count")
    return bytesOfSizes(dispatch.grid);
  if (type == "global_size")
    return bytesOfSizes(dispatch.grid, dispatch.block);
  if (type == "work_dimensions")
    return bytesOf(3);
  if (type == "const_base" || type == "global_base") {
    auto found = data.find(".data." + type.substr(0, type.find('_')));
    return found == data.end() ? "" : bytesOf(found->second.data());
  }
  if (type != "global_id_offset" && type != "buffer_offset" &&
      type != "private_base_stateless")
    refuse(cat("a kernel that takes a ", type));
  return "";
}

static void fill(std::vector<std::byte> &payload, const PayloadField &field,
                 const std::string &value) {
  std::copy_n(reinterpret_cast<const std::byte *>(value.data()),
              std::min<size_t>(value.size(), field.bytes),
              payload.begin() + field.offset);
}

Core::Core(const Kernel &kernel, const Dispatch &dispatch,
           const Arguments &arguments, const LaunchMemory &launch,
           Survey *survey)
    : kernel(kernel), dispatch(dispatch), memory(launch),
      threads(launch.subgroups), inlined(launch.subgroups) {
  for (uint32_t number = 0; number < threads.size(); ++number) {
    Thread &thread = threads[number];
    thread.number = number;
    thread.memory = &memory;
    thread.barriers = &barriers;
    thread.survey = survey;
    for (size_t slot = 0; slot < thread.scratch.size(); ++slot)
      thread.scratch[slot].resize(kernel.scratchBytes[slot] +
                                  Thread::kFillSlack);
    // Every thread has the hardware's id 0, and so a buffer of its own.
    thread.privateMemory.resize(kernel.privateBytes);
    std::vector<std::byte> &payload = thread.payload = arguments.bytes;
    for (const PayloadField &field : kernel.fields)
      if (field.type == "private_base_stateless")
        fill(payload, field, bytesOf(thread.privateMemory.data()));
    std::copy_n(payload.begin(), kernel.inlineBytes, inlined[number].begin());
    payload.erase(payload.begin(), payload.begin() + kernel.inlineBytes);

    // The local ids follow, as a register of 16-bit values for each axis. A
    // kernel loads whole registers, and so reads past the end.
    size_t own = payload.size() + size_t{number} * kernel.localIdBytes;
    payload.resize(own + 4 * kRegisterBytes);
    for (size_t lane = 0; lane < kernel.lanes; ++lane) {
      auto rest = int64_t(size_t{number} * kernel.lanes + lane);
      for (size_t axis : kernel.walkOrder) {
        auto id = uint16_t(rest % dispatch.block[axis]);
        rest /= dispatch.block[axis];
        std::memcpy(&payload[own + axis * kRegisterBytes + lane * sizeof(id)],
                    &id, sizeof(id));
      }
    }
  }
}

void Core::start(Thread &thread, const Dim3 &workgroup) {
  thread.reset(allLanes(int(std::min<int64_t>(
      kernel.lanes,
      lanesOf(dispatch.block) - int64_t{thread.number} * kernel.lanes))));
  // The payload's address in r0.0, and that of scratch in r0.5, are 0.
  std::array<uint32_t, kRegisterBytes / 4> header{};
  header[1] = workgroup[0];
  header[2] = threads.size() << 24 | thread.number;
  header[6] = workgroup[1];
  header[7] = workgroup[2];
  thread.set(0, header);
  std::copy_n(inlined[thread.number].begin(), kernel.inlineBytes,
              &thread.state[kRegisterBytes]);
}

std::string Core::placeOf(const Thread &thread) const {
  return cat(kernel.code.describe(thread.at), " of ", dispatch.kernel);
}

Thread::Stop Core::resume(Thread &thread, const Dim3 &workgroup) try {
  // A thread may spin until another has had its turn.
  constexpr int64_t kTurn = 1 << 20;
  // About a second's worth. A kernel may never end, or not on zeros.
  constexpr int64_t kMostToCount = 1 << 25;
  if (thread.survey && instructions > kMostToCount)
    throw CandidateError(Status::PassedOver,
                         cat("not estimated: a workgroup runs more than ",
                             kMostToCount, " instructions"));
  int64_t before = thread.counts.instructions;
  Thread::Stop stop = thread.run(kernel.code, kTurn);
  instructions += thread.counts.instructions - before;
  return stop;
} catch (const Undefined &error) {
  failUndefined(placeOf(thread) + ": ", workgroup, thread.number, error.what());
} catch (const Unsupported &) {
  refuse(placeOf(thread));
}

void Core::run(const Dim3 &workgroup) {
  memory.start(workgroup);
  barriers = {};
  ++workgroups;
  std::vector<Thread *> running;
  for (Thread &thread : threads) {
    start(thread, workgroup);
    running.push_back(&thread);
  }
  while (!running.empty()) {
    bool isStuck = true;
    std::erase_if(running, [&](Thread *thread) {
      Thread::Stop stop = resume(*thread, workgroup);
      isStuck &= stop == Thread::Stop::Waiting;
      return stop == Thread::Stop::Ended;
    });
    if (isStuck)
      failUndefined(placeOf(*running.front()) + ": ", workgroup,
                    running.front()->number,
                    "only some subgroups reach a barrier");
  }
}

Counts Core::counts() const {
  Counts sum{.workgroups = workgroups,
             .subgroups = workgroups * std::ssize(threads)};
  for (const Thread &thread : threads)
    sum += thread.counts;
  return sum;
}

/// Steps of the golden ratio spread any number of samples over the grid, and
/// keep no rhythm with its rows.
static Counts runSome(Core &core, const Dim3 &grid, Survey &survey) {
  constexpr int64_t kMostWorkgroups = 32, kEnoughInstructions = 1 << 19;
  int64_t all = grid[0] * grid[1] * grid[2];
  auto step = int64_t(double(all) / std::numbers::phi);
  while (std::gcd(step, all) != 1)
    ++step;
  for (int64_t i = 1; i <= std::min(all, kMostWorkgroups) &&
                      core.instructions < kEnoughInstructions;
       ++i) {
    survey.startWorkgroup();
    core.run(workgroupAt(i * step % all, grid));
  }
  return survey.extrapolate(core.counts(), all);
}

Counts Module::run(const Architecture &architecture, Dispatch dispatch) {
  return execute(architecture, std::move(dispatch), nullptr);
}

Counts Module::survey(const Architecture &architecture, Dispatch dispatch,
                      Survey &survey) {
  return execute(architecture, std::move(dispatch), &survey);
}

Counts Module::execute(const Architecture &architecture, Dispatch dispatch,
                       Survey *survey) {
  auto found = kernels.find(dispatch.kernel);
  if (found == kernels.end())
    throw CandidateError(Status::CompileError,
                         cat("the binary has no kernel ", dispatch.kernel));
  const Kernel &kernel = found->second;
  Arguments arguments{std::vector<std::byte>(kernel.payloadBytes),
                      kernel.sharedBytes};
  for (const PayloadField &field : kernel.fields) {
    std::string value = valueOf(field, dispatch, data);
    if (field.sharedAlignment) {
      uint32_t size = 0;
      value.copy(reinterpret_cast<char *>(&size), sizeof(size));
      int64_t start =
          llvm::alignTo(arguments.sharedBytes, field.sharedAlignment);
      arguments.sharedBytes = start + size;
      value = bytesOf(start);
    }
    fill(arguments.bytes, field, value);
  }
  int64_t threads = ceilDiv(lanesOf(dispatch.block), kernel.lanes);
  if (threads > std::min<int64_t>(architecture.threadsPerCore(kernel.registers),
                                  64) ||
      arguments.sharedBytes > architecture.slmKb * 1024)
    throw CandidateError(Status::CompileError,
                         cat("a workgroup of ", threads, " subgroups and ",
                             arguments.sharedBytes,
                             " bytes of SLM does not fit on a core"));
  // The hardware allocates more SLM than a kernel asks for, and OpenVINO's
  // attention stores past the end of its last array.
  if (dispatch.isHandWritten)
    arguments.sharedBytes = int64_t(llvm::PowerOf2Ceil(arguments.sharedBytes));
  for (auto &[name, bytes] : data)
    dispatch.regions.push_back(
        {bytes.data(), std::ssize(bytes), name.ends_with("global"), name});

  LaunchHistory history(std::ranges::any_of(
      kernel.code.instructions, [](const Instruction &inst) {
        return inst.message.kind == Message::Atomic &&
               inst.result.kind != Operand::Null;
      }));
  LaunchMemory launch{.architecture = architecture,
                      .regions = dispatch.regions,
                      .grid = dispatch.grid,
                      .subgroups = threads,
                      .sharedBytes = arguments.sharedBytes,
                      .history = survey ? nullptr : &history,
                      .isHandWritten = dispatch.isHandWritten};
  if (survey) {
    Core core(kernel, dispatch, arguments, launch, survey);
    return runSome(core, dispatch.grid, *survey);
  }
  std::deque<Core> cores;
  runGrid(launch, dispatch.sample, 1, [&] {
    return [core = &cores.emplace_back(kernel, dispatch, arguments, launch,
                                       nullptr)](
               const Dim3 &workgroup, int64_t) { core->run(workgroup); };
  });
  Counts counts;
  for (const Core &core : cores)
    counts += core.counts();
  return counts;
}

} // namespace xetune::sim
