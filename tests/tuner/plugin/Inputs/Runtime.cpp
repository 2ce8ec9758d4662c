// The GPU runtime that upstream's host lowering calls, on the `cpu` device.
//
// That device runs the LLVM module that a SPIR-V was made from. So this
// compiles each line (problem, config) of the file $XETUNE_TEST_KERNELS, and
// loads only a binary that is byte for byte the SPIR-V of one of them. Where
// the line has a `binary_hash`, as a trial's does, that must match too. With
// $XETUNE_TEST_DISCRETE, kernels can reach the runtime's memory alone.
//
// It has only what both of MLIR's runtimes for Intel's GPUs promise. As under
// SYCL, there is no `mgpuMemcpy`, and a stream keeps no order: launches wait
// until it is synchronized, and then run from the last to the first.
#include "codegen/compiler/Toolchain.h"
#include "db/encoding/Json.h"
#include "measure/Device.h"
#include "space/BlockIo.h"
#include "space/Family.h"
#include "space/Ranges.h"

#include <cstring>
#include <fstream>
#include <iostream>

using namespace xetune;

namespace {

struct Module {
  Problem problem;
  std::string target;
  Config config;
  Candidate candidate;
};

struct Function {
  const Module *module;
  std::string name;
};

} // namespace

static std::set<void *> deviceMemory;
static int openStreams = 0;
static std::vector<std::function<void()>> pending;

static void require(bool holds, const char *otherwise) {
  if (holds)
    return;
  std::cerr << "runtime: " << otherwise << '\n';
  std::_Exit(1);
}

/// Also gives the tensors and the scratch buffers.
static Candidate compile(const Module &module, const Problem &problem,
                         std::vector<Tensor> &tensors) {
  static Toolchain compiler(std::nullopt, Cache::fromEnvironment());
  auto kernel = bindKernel(problem, findTarget(module.target));
  Candidate candidate =
      compiler.compile(*kernel, kernel->toPoint(module.config));
  tensors = candidate.signature.buffers();
  return candidate;
}

static std::vector<Module> compileKnownKernels() {
  std::vector<Module> modules;
  std::ifstream lines(std::getenv("XETUNE_TEST_KERNELS"));
  for (std::string text; std::getline(lines, text);) {
    Json line = Json::parse(text);
    Module module{.problem = line["problem"],
                  .target = line["target"],
                  .config = line["config"]};
    std::vector<Tensor> tensors;
    module.candidate = compile(module, module.problem, tensors);
    const std::string &hash = module.candidate.hash;
    require(line.value("binary_hash", hash) == hash,
            "another binary was timed");
    modules.push_back(module);
  }
  return modules;
}

/// Makes the launch as the host program asks for it, right or wrong.
static void run(const Function &function, Dim3 grid, Dim3 block,
                std::span<void *const> arguments) {
  const Module &module = *function.module;
  const Strings &names = std::ranges::find(module.candidate.signature.launches,
                                           function.name, &Launch::kernel)
                             ->arguments;
  require(arguments.size() == names.size(),
          "a kernel takes one pointer for each tensor");
  // The sizes come after the tensors.
  Config sizes;
  while (module.problem.ranges.contains(names[arguments.size() - 1])) {
    sizes[names[arguments.size() - 1]] =
        int32_t(reinterpret_cast<intptr_t>(arguments.back()));
    arguments = arguments.first(arguments.size() - 1);
  }
  std::vector<Tensor> tensors;
  Candidate candidate = compile(module, pinned(module.problem, sizes), tensors);
  // The device loads all of a module's kernels, so the others get no work.
  for (Launch &other : candidate.signature.launches)
    other.grid = {0, 1, 1};
  Launch &launch = *std::ranges::find(candidate.signature.launches,
                                      function.name, &Launch::kernel);
  std::ranges::copy(grid, launch.grid.begin());
  launch.block = block;

  candidate.signature.scratch.clear();

  Buffers buffers;
  for (size_t i = 0; i < arguments.size(); ++i) {
    void *data = arguments[i];
    require(reinterpret_cast<uintptr_t>(data) % kTensorAlignment == 0,
            "a tensor is misaligned");
    require(!std::getenv("XETUNE_TEST_DISCRETE") || deviceMemory.contains(data),
            "a tensor is in host memory");
    std::span<std::byte> bytes =
        buffers
            .emplace_back(
                *std::ranges::find(tensors, launch.arguments[i], &Tensor::name))
            .mutableBytes();
    std::memcpy(bytes.data(), data, bytes.size());
  }
  std::unique_ptr<Device> cpu = openDevice("cpu");
  cpu->load(candidate)->run(buffers);
  for (size_t i = 0; i < arguments.size(); ++i)
    if (buffers[i].tensor().access != Access::Read)
      std::ranges::copy(buffers[i].bytes(),
                        static_cast<std::byte *>(arguments[i]));
}

extern "C" {

const void *mgpuModuleLoad(const char *data, size_t size) {
  static const std::vector<Module> known = compileKnownKernels();
  auto found = std::ranges::find(
      known, std::string_view(data, size),
      [](const Module &each) { return each.candidate.spirv; });
  require(found != known.end(),
          "the binary is not the SPIR-V of a known kernel");
  return &*found;
}

void *mgpuModuleGetFunction(const void *module, const char *name) {
  return new Function{static_cast<const Module *>(module), name};
}

void mgpuLaunchKernel(void *handle, int64_t gridX, int64_t gridY, int64_t gridZ,
                      int64_t blockX, int64_t blockY, int64_t blockZ, int32_t,
                      void *stream, void ***arguments, void **, size_t count) {
  require(stream == &openStreams, "a launch has no stream");
  std::shared_ptr<Function> function(static_cast<Function *>(handle));
  // Like upstream, this reads 8 bytes of a scalar of any size.
  std::vector<void *> values;
  for (void **argument : std::span(arguments, count))
    values.push_back(*argument);
  pending.emplace_back([=] {
    run(*function, {gridX, gridY, gridZ}, {blockX, blockY, blockZ}, values);
  });
}

void *mgpuMemAlloc(int64_t bytes, void *, bool) {
  void *data =
      std::aligned_alloc(kTensorAlignment, roundUp(bytes, kTensorAlignment));
  std::memset(data, 0xFF, bytes);
  return *deviceMemory.insert(data).first;
}

void mgpuMemFree(void *data, void *) {
  require(deviceMemory.erase(data) == 1, "a buffer is freed twice");
  std::free(data);
}

void mgpuModuleUnload(const void *) {
  require(deviceMemory.empty(), "device memory is leaked");
  require(openStreams == 0, "a stream is leaked");
}

void *mgpuStreamCreate() {
  require(++openStreams == 1, "a function has several streams");
  return &openStreams;
}
void mgpuStreamSynchronize(void *) {
  for (; !pending.empty(); pending.pop_back())
    pending.back()();
}
void mgpuStreamDestroy(void *) { --openStreams; }
}
