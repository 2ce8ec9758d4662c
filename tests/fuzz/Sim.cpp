// What the simulator reads: a zebin, or the assembly of a kernel, which it then
// runs for one turn.
#include "codegen/compiler/intel/Zebin.h"
#include "measure/sim/Module.h"
#include "measure/sim/Thread.h"
#include "tests/fuzz/Fuzz.h"

using namespace xetune;

static void runThread(const std::string &assembly) {
  alignas(64) static std::array<std::byte, 4096> tensor;
  std::vector<Region> regions = {{tensor.data(), tensor.size(), true}};
  LaunchHistory history(true);
  WorkgroupMemory memory({.architecture = findTarget("b580").architecture,
                          .regions = regions,
                          .grid = {1, 1, 1},
                          .subgroups = 1,
                          .sharedBytes = 1024,
                          .history = &history});
  memory.start({});
  sim::Barriers barriers;
  sim::Thread thread{.memory = &memory, .barriers = &barriers};
  thread.payload.resize(256);
  thread.scratch[0].resize(256);
  thread.reset(0xFFFF);
  thread.set(0, reinterpret_cast<uint64_t>(tensor.data()));
  thread.run(sim::parseAssembly(assembly), /*turn=*/200);
}

static void parse(const std::string &input) try {
  if (!input.starts_with("\177ELF"))
    return runThread(input);
  sim::Module(input, "").checkInstructions();
  gpuOfZebin(input);
  kernelsOfZebin(input);
  inspectZebin(input);
} catch (const CandidateError &) {
  return;
} catch (const MachineError &) {
  return;
} catch (const sim::Unsupported &) {
  return;
} catch (const Undefined &) {
  return;
}
