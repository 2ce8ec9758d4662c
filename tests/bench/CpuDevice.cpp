// The cpu device against Intel's CPU OpenCL runtime, on one kernel, in turn.
//
//   scripts/with-opencl-cpu build/bin/bench-cpu
#include "codegen/compiler/Toolchain.h"
#include "measure/Statistics.h"
#include "measure/Verifier.h"
#include "measure/gpu/GpuDevice.h"
#include "tests/Support.h"

#include <cstdio>

int main() {
  using namespace xetune;
  auto kernel = onTarget(gemm(512, 512, 512));
  // Small tiles suit the runtime: with 32x64 for a subgroup it is many times
  // slower.
  Point point = completed(*kernel, {{"wg_m", 64},
                                    {"wg_n", 64},
                                    {"sg_m", 16},
                                    {"sg_n", 32},
                                    {"k_tile", 16},
                                    {"load_a_m", 8},
                                    {"load_a_k", 16},
                                    {"load_b_k", 16},
                                    {"load_b_n", 16},
                                    {"prefetch_a_nb", 0},
                                    {"prefetch_b_nb", 0}});
  Candidate candidate =
      Toolchain(std::nullopt, Cache("", 0)).compile(*kernel, point);
  Verifier verifier(*kernel, 0);
  std::array devices = {openDevice("cpu"), openGpuDevice("opencl:0", true)};
  std::array programs = {devices[0]->load(candidate),
                         devices[1]->load(candidate)};
  std::array<std::vector<double>, 2> gflops;
  for (size_t i = 0; i < devices.size(); ++i)
    verifier.verify(*devices[i], *programs[i], point);
  for (int round = 0; round < 7; ++round)
    for (size_t i = 0; i < devices.size(); ++i)
      for (double time :
           programs[i]->time(verifier.buffers(), CacheMode::Warm, 3))
        gflops[i].push_back(kernel->operations() / time / 1e3);
  for (size_t i = 0; i < devices.size(); ++i)
    std::printf("%-28s %6.1f GFLOP/s\n", devices[i]->info.id.name.c_str(),
                median(gflops[i]));
  std::printf("ratio %.2f\n", median(gflops[0]) / median(gflops[1]));
}
