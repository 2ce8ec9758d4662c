// Runs seeded random OpenCL C kernels on the simulator, for each architecture
// in turn, and on Intel's CPU runtime. Their results must have the same bits.
//
//   scripts/with-opencl-cpu build/bin/bench-sim-kernels [COUNT [FIRST_SEED]]
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include "codegen/compiler/intel/Ocloc.h"
#include "codegen/system/ChildProcess.h"
#include "codegen/system/Files.h"
#include "measure/sim/Module.h"

#include <random>

using namespace xetune;

constexpr size_t kGroup = 40, kItems = 3 * kGroup, kOutputs = 12;
constexpr const char *kFlags = "-cl-fp32-correctly-rounded-divide-sqrt";

/// In a rule, @ and a letter stand for any rule of that letter. None of them
/// has an undefined or an inexact result. No saturating conversion gets a
/// constant, since Intel's compiler folds one that is out of range wrongly.
/// Only kernels of 16 lanes divide 64 bits: with 32, in a divergent branch,
/// that compiler may give a temporary the registers of the other lanes' values.
// clang-format off
static const std::map<char, Strings> kLeaves = {
    {'u', {"u0", "u1", "u2", "u3", "u0", "u1", "n", "@n", "(uint)get_local_id(0)", "(uint)get_group_id(0)"}},
    {'l', {"l0", "l1", "0x1234567890ABCDEFul"}},
    {'f', {"f0", "f1", "f2", "f0", "f1", "0.75f", "-3.0f"}},
    {'c', {"(u0 & 1)", "(u1 > u2)", "(f0 < f1)", "(n > 3)"}},
    {'s', {"u0 += @u;", "u1 ^= @u;", "u2 = @u;", "u3 -= @u;", "l0 += @l;", "l1 = @l;", "f0 = @f;", "f1 += @f;", "f2 = @f;", "own[@u % 13] = @u;", "atomic_add(sums + @u % 4, @u);", "atomic_max(sums + 4, @u);"}},
    {'n', {"1u", "3u", "7u", "16u", "255u", "1000u", "0x80000000u", "0xFFFFFFFBu", "0x12345u"}}};
static const std::map<char, Strings> kRules = {
    {'u', {"(@u + @u)", "(@u - @u)", "(@u * @u)", "(@u & @u)", "(@u | ~@u)", "(@u ^ @u)", "(@u << @u)", "(@u >> @u)",
           "(uint)((int)@u >> @u)", "(@u / (@u | 1))", "(@u % (@u | 1))", "(@u / @n)", "(uint)((int)@u / (int)(@u % 999 + 1))",
           "(uint)((int)@u % 7)", "mul_hi(@u, @u)", "(uint)mul_hi((int)@u, (int)@u)", "min(@u, @u)", "(uint)max((int)@u, (int)@u)",
           "rotate(@u, @u)", "popcount(@u)", "clz(@u)", "add_sat(@u, @u)", "(uint)sub_sat((int)@u, (int)@u)", "rhadd(@u, @u)",
           "abs_diff(@u, @u)", "bitselect(@u, @u, @u)", "(uint)(short)@u", "(uint)(char)@u", "(uint)(uchar)(@u * @u)",
           "(uint)convert_uchar_sat((int)@u)", "(uint)((ushort)@u >> 3)", "(@c ? @u : @u)", "(uint)@l", "(uint)(@l >> 32)",
           "(uint)convert_int_sat(number(@f + unknown))", "convert_uint_sat_rte(number(@f + unknown))", "own[@u % 13]", "table[@u % 5]",
           "in[@u % 64]", "(uint)((global const uchar *)in)[@u % 256]", "mixed(@u, @u)"}},
    {'l', {"(@l + @l)", "(@l - @l)", "(@l * @l)", "(@l ^ @l)", "(@l << @u)", "(ulong)((long)@l >> @u)", "(ulong)@u",
           "(ulong)(long)(int)@u", "min(@l, @l)", "((ulong)@u * @u)", "(@c ? @l : @l)", "quotient(@l, @u | 1)"}},
    {'f', {"(@f + @f)", "(@f - @f)", "(@f * @f)", "fma(@f, @f, @f)", "(@f / @f)", "sqrt(fabs(@f))", "(-(@f))", "(fmin(@f, @f) + 0.0f)",
           "(fmax(@f, @f) + 0.0f)", "floor(@f)", "rint(@f)", "trunc(@f)", "ceil(@f)", "(float)(int)@u", "convert_float_rtz(@u)",
           "(float)(long)@l", "(@c ? @f : @f)", "halved(@f)", "(float)((double)@f * (double)@f + 0.1)"}},
    {'c', {"(@u < @u)", "((int)@u >= (int)@u)", "(@u % 3 == 0)", "(@f > @f)", "(@f != @f)", "isnan(@f)", "(@l < @l)",
           "((long)@l < 0)", "(@c && @c)", "(@c || !@c)"}},
    {'s', {"@s @s", "@s @s", "if (@c) { @s }", "if (@c) { @s } else { @s }",
           "for (uint i = @u % 5; i > 0; --i) { @s if (@c) break; @s }",
           "for (uint i = 0; i < n; ++i) { if (@c) continue; u0 += i; @s }",
           "switch (@u % 4) { case 0: @s case 1: @s break; default: @s }"}}};
// clang-format on

static std::string expand(const std::string &rule, int depth,
                          std::mt19937 &random) {
  std::string text;
  for (size_t at = 0; at < rule.size(); ++at) {
    if (rule[at] != '@') {
      text += rule[at];
      continue;
    }
    char kind = rule[++at];
    bool isLeaf = depth <= 0 || kind == 'n' || random() % 5 == 0;
    const Strings &choices = (isLeaf ? kLeaves : kRules).at(kind);
    text += expand(choices[random() % choices.size()],
                   isLeaf && kind == 's' ? 2 : depth - 1, random);
  }
  return text;
}

static std::string sourceOf(uint32_t seed) {
  std::mt19937 random(seed);
  return expand(cat(R"(
#pragma OPENCL FP_CONTRACT OFF
constant uint table[5] = {2, 30, 500, 7000, 110000};
__attribute__((noinline)) uint mixed(uint a, uint b) { return a & 4 ? a * 3 : a - b; }
float number(float x) { return isnan(x) ? 0 : x; }
float halved(float x) { ushort h; vstore_half(number(x), 0, (half *)&h); return vload_half(0, (half *)&h); }
#define LANES )",
                    16 << seed % 2, R"(
ulong quotient(ulong a, uint b) { return LANES == 16 ? a / b : (uint)a / b; }
__attribute__((intel_reqd_sub_group_size(LANES)))
kernel void test(global const uint *in, global uint *out, global uint *sums, uint n) {
  local uint shared[40];
  uint id = get_global_id(0), own[13];
  uint u0 = in[id], u1 = in[id + 1], u2 = in[id + 2] % 100, u3 = id;
  ulong l0 = upsample(u1, u0), l1 = u2;
  float f0 = (int)u0 * 0x1p-24f, f1 = u2, f2 = (int)u1, unknown = n / 8;
  for (int i = 0; i < 13; ++i) own[i] = u0 + i;
  @s
  shared[get_local_id(0)] = @u;
  barrier(CLK_LOCAL_MEM_FENCE);
  u1 += shared[@u % 40];
  @s
  vstore4((uint4)(u0, u1, u2, u3), 3 * id, out);
  vstore4(as_uint4((ulong2)(l0, l1)), 3 * id + 1, out);
  vstore4((uint4)(as_uint3((float3)(number(f0), number(f1), number(f2)) + 0.0f), own[u0 % 13]), 3 * id + 2, out);
})"),
                3, random);
}

using Memory = std::array<std::vector<uint32_t>, 3>;

static void runOnCpu(const std::string &source, Memory &memory, uint32_t n) {
  static cl_device_id device = [] {
    cl_platform_id platform = nullptr;
    cl_device_id found = nullptr;
    clGetPlatformIDs(1, &platform, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &found, nullptr);
    return found;
  }();
  static cl_context context =
      clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  static cl_command_queue queue =
      clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
  const char *text = source.c_str();
  cl_program program =
      clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
  // Unoptimized code is quick to build, and the least likely to be wrong.
  clBuildProgram(program, 0, nullptr, "-cl-opt-disable", nullptr, nullptr);
  cl_kernel kernel = clCreateKernel(program, "test", nullptr);
  std::array<cl_mem, 3> buffers;
  for (size_t i = 0; i < memory.size(); ++i) {
    buffers[i] =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, memory[i].size() * 4,
                       memory[i].data(), nullptr);
    clSetKernelArg(kernel, i, sizeof(cl_mem), static_cast<void *>(&buffers[i]));
  }
  clSetKernelArg(kernel, 3, sizeof(n), &n);
  if (clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &kItems, &kGroup, 0,
                             nullptr, nullptr) != CL_SUCCESS)
    throw std::runtime_error("the CPU runtime cannot run it");
  for (size_t i = 0; i < memory.size(); ++i) {
    clEnqueueReadBuffer(queue, buffers[i], CL_TRUE, 0, memory[i].size() * 4,
                        memory[i].data(), 0, nullptr, nullptr);
    clReleaseMemObject(buffers[i]);
  }
  clReleaseKernel(kernel);
  clReleaseProgram(program);
}

static void simulate(const std::string &source, const Target &target,
                     Memory &memory, uint32_t n) {
  constexpr double kTimeout = 600;
  static const Ocloc ocloc = Ocloc::find().value();
  TemporaryFolder folder;
  writeFile(folder / "test.cl", source);
  ProgramResult built =
      runProgram("ocloc",
                 {.command = {ocloc.path, "compile", "-file",
                              folder / "test.cl", "-device", target.oclocDevice,
                              "-options", kFlags, "-out_dir", folder.path(),
                              "-output", "test", "-output_no_suffix"}},
                 kTimeout);
  if (built.exitStatus != 0)
    throw std::runtime_error(built.output);
  std::string zebin = readFile(folder / "test.bin");
  sim::Dispatch dispatch{"test", {kItems / kGroup, 1, 1}, {kGroup, 1, 1}};
  for (std::vector<uint32_t> &words : memory) {
    dispatch.arguments.push_back(
        sim::bytesOf(reinterpret_cast<uint64_t>(words.data())));
    dispatch.regions.push_back({reinterpret_cast<std::byte *>(words.data()),
                                std::ssize(words) * 4,
                                &words != memory.data()});
  }
  dispatch.arguments.push_back(sim::bytesOf(n));
  sim::Module(zebin, ocloc.disassemble(zebin, kTimeout))
      .run(target.architecture, dispatch);
}

static void compare(uint32_t seed, const std::string &source,
                    const Target &target) {
  std::mt19937 random(seed);
  Memory got = {std::vector<uint32_t>(kItems + 2),
                std::vector<uint32_t>(kItems * kOutputs),
                std::vector<uint32_t>(5)};
  std::ranges::generate(got[0], random);
  Memory wanted = got;
  runOnCpu(source, wanted, seed % 7);
  simulate(source, target, got, seed % 7);
  for (size_t i = 0; i < got.size(); ++i)
    if (auto [mine, theirs] = std::ranges::mismatch(got[i], wanted[i]);
        mine != got[i].end())
      throw std::runtime_error(cat("word ", mine - got[i].begin(),
                                   " of buffer ", i, " is ", *mine, ", not ",
                                   *theirs));
}

int main(int argc, char **argv) {
  int count = argc > 1 ? std::stoi(argv[1]) : 300;
  int first = argc > 2 ? std::stoi(argv[2]) : 0;
  int agreed = 0;
  for (int seed = first; seed < first + count; ++seed) {
    const Target &target =
        findTarget(std::array{"b580", "max1100", "ptl"}[seed % 3]);
    std::string source = sourceOf(seed);
    try {
      compare(seed, source, target);
      ++agreed;
    } catch (const std::exception &error) {
      std::printf("seed %d on %s: %s\n", seed, target.name.c_str(),
                  error.what());
      if (count == 1)
        std::puts(source.c_str());
      std::fflush(stdout);
    }
  }
  std::printf("%d of %d kernels agree\n", agreed, count);
  return agreed != count;
}
