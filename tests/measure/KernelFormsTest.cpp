// The forms of IR that kernels other than a GEMM use, on every device.
#include "codegen/compiler/Toolchain.h"
#include "measure/Device.h"
#include "space/Error.h"
#include "space/Text.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

namespace xetune {
using namespace testing;

constexpr int kCount = 128;

/// Runs `body` in two workgroups of 64 lanes, where X[i] is i. It sees the
/// lane's place in the grid as %i and in the workgroup as %t, and X[%i] as %x.
static std::vector<double> run(const std::string &body,
                               const std::string &device = "cpu",
                               Dim3 block = {64, 1, 1}) {
  std::string constants;
  for (int value : {0, 1, 2, 3, 4, 8, 16, 63, 64})
    constants += cat("%c", value, " = arith.constant ", value, " : index\n");
  KernelSource source{
      .xegpu = cat(R"(
!T = memref<128xf32>
!S = memref<64xf32, 3>
gpu.module @m {
  gpu.func @f(%X: !T, %Y: !T) kernel {
    %lane = gpu.lane_id
    %sg = gpu.subgroup_id : index
    %wg = gpu.block_id x
    %width = arith.constant 16 : i32
    %on = arith.constant true
)",
                   constants, R"(
    %t = affine.apply affine_map<(s, l) -> (s * 16 + l)>(%sg, %lane)
    %i = affine.apply affine_map<(w, t) -> (w * 64 + t)>(%wg, %t)
    %x = memref.load %X[%i] : !T
)",
                   body, R"(
    memref.store %y, %Y[%i] : !T
    gpu.return
  }
})"),
      .signature =
          {.tensors = {{"X", ElementType::F32, {kCount}},
                       {"Y", ElementType::F32, {kCount}, Access::Write}},
           .launches = {{.kernel = "f",
                         .grid = {2, 1, 1},
                         .block = block,
                         .arguments = {"X", "Y"}}}},
      .grf = 256};
  Candidate candidate = Toolchain(Ocloc::find(), Cache::fromEnvironment())
                            .compile(source, findTarget("b580"));
  Buffers buffers;
  for (const Tensor &tensor : source.signature.tensors)
    buffers.emplace_back(tensor);
  std::vector<double> values(kCount);
  std::iota(values.begin(), values.end(), 0);
  buffers[0].write(0, values);
  openDevice(device)->load(candidate)->run(buffers);
  buffers[1].read(0, values);
  return values;
}

static void expectEverywhere(const std::string &body,
                             const std::function<double(int)> &want,
                             Dim3 block = {64, 1, 1}) {
  for (const DeviceInfo &device : listDevices()) {
    if (device.needsOcloc && !Ocloc::find())
      continue;
    std::vector<double> got = run(body, device.selector, block);
    for (int i = 0; i < kCount; ++i)
      ASSERT_THAT(got[i],
                  NanSensitiveDoubleNear(want(i), std::fmax(1, want(i)) * 1e-5))
          << "at " << i << " on " << device.selector;
  }
}

static void expectReported(const std::string &body, const std::string &what) {
  EXPECT_THAT([&] { run(body); },
              ThrowsMessage<CandidateError>(HasSubstr(what)));
}

TEST(KernelForms, Queries) {
  expectEverywhere(R"(
    %0 = gpu.thread_id y
    %1 = gpu.thread_id z
    %2 = gpu.global_id x
    %3 = gpu.block_dim y
    %4 = gpu.grid_dim x
    %5 = gpu.num_subgroups : index
    %6 = gpu.subgroup_size : index
    %all = affine.apply affine_map<(a, b, c, d, e, f, g) ->
        (a + 2 * b + 4 * c + 128 * (d + 3 * e + 9 * f + 45 * g))>
        (%0, %1, %2, %3, %4, %5, %6)
    %n = arith.index_cast %all : index to i32
    %y = arith.sitofp %n : i32 to f32)",
                   [](int i) {
                     return i / 16 % 4 + 4 * (i / 64 * 16 + i % 16) +
                            128 * (2 + 3 * 2 + 9 * 4 + 45 * 16);
                   },
                   {16, 2, 2});
}

TEST(KernelForms, ShufflesAndReductions) {
  expectEverywhere(R"(
    %one = arith.constant 1 : i32
    %a, %v0 = gpu.shuffle xor %x, %one, %width : f32
    %down, %v1 = gpu.shuffle down %a, %one, %width : f32
    %up, %v2 = gpu.shuffle up %a, %one, %width : f32
    %b, %v3 = gpu.shuffle idx %down, %one, %width : f32
    %c, %v4 = gpu.shuffle idx %up, %one, %width : f32
    %sum = gpu.subgroup_reduce add %x : (f32) -> f32
    %least = gpu.subgroup_reduce minimumf %x cluster(size = 4) : (f32) -> f32
    %all = vector.from_elements %a, %b, %c, %sum, %least : vector<5xf32>
    %y = vector.reduction <add>, %all : vector<5xf32> into f32)",
                   [](int i) {
                     int first = i / 16 * 16;
                     return (i ^ 1) + (first + 3) + (first + 1) +
                            (16 * first + 120) + i / 4 * 4;
                   });
}

TEST(KernelForms, ExtremesKeepNan) {
  expectEverywhere(R"(
    %minus = arith.negf %x : f32
    %ratio = arith.divf %minus, %x : f32
    %y = gpu.subgroup_reduce minimumf %ratio : (f32) -> f32)",
                   [](int i) -> double { return i < 16 ? NAN : -1; });
}

static std::string reversal(const std::string &between) {
  return cat(R"(
    %s = memref.alloca() : !S
    memref.store %x, %s[%t] : !S
    )",
             between, R"(
    %other = arith.subi %c63, %t : index
    %y = memref.load %s[%other] : !S
    )");
}

TEST(KernelForms, SharedMemoryAndBarriers) {
  expectEverywhere(reversal("gpu.barrier"),
                   [](int i) -> double { return i ^ 63; });
}

TEST(KernelForms, RacesAreReported) {
  expectReported(reversal(""), "no barrier between");
  expectReported(reversal("gpu.barrier") +
                     "%last = arith.cmpi eq, %t, %c63 : index\n"
                     "scf.if %last { memref.store %y, %s[%t] : !S }",
                 "writes byte 252 of SLM, which lane 0 of subgroup 0 reads");
  expectReported(reversal("gpu.barrier\n memref.store %x, %s[%lane] : !S\n"
                          "gpu.barrier"),
                 "which lane 0 of subgroup 0 writes with another value");
  expectReported(reversal("%first = arith.cmpi eq, %sg, %c0 : index\n"
                          "scf.if %first { gpu.barrier }\n gpu.barrier"),
                 "only some subgroups");
}

/// Each lane stores to Y[%i], and then reads what another stored there.
static std::string throughOutput(const std::string &between, int flip) {
  return cat(R"(
    memref.store %x, %Y[%i] : !T
    )",
             between, R"(
    %other = arith.xori %i, %c)",
             flip, R"( : index
    %y = memref.load %Y[%other] : !T
    gpu.barrier)");
}

TEST(KernelForms, ABarrierOrdersGlobalMemoryWithinAWorkgroup) {
  expectEverywhere(throughOutput("gpu.barrier", 63),
                   [](int i) -> double { return i ^ 63; });
  expectReported(throughOutput("", 1), "of Y, which lane 0 of subgroup 0");
  expectReported(throughOutput("", 16), "of Y, which lane 0 of subgroup 0");
  expectReported(throughOutput("gpu.barrier", 64), "of Y, which workgroup (");
}

TEST(KernelForms, StoresRaceOnlyIfTheirValuesDiffer) {
  auto toFirst = [](const std::string &store) {
    return cat("%zero = arith.constant 0.0 : f32\n", store,
               "\ngpu.barrier\n%y = arith.addf %x, %zero : f32");
  };
  EXPECT_EQ(run(toFirst("memref.store %zero, %Y[%c0] : !T"))[5], 5);
  expectReported(toFirst("memref.store %x, %Y[%c0] : !T"),
                 "with another value");
  expectReported(toFirst("xegpu.store %x, %Y[%lane], %on : f32, !T, index, i1"),
                 "with another value");
}

/// Each workgroup stores its half of Y, and takes a ticket from a counter in
/// Y[0]. The one for which `reads` holds then reads the other's half.
static std::string withTicket(const std::string &reads) {
  return cat(R"(
    %one = arith.constant 1.0 : f32
    %s = memref.alloca() : !S
    %first = arith.cmpi eq, %t, %c0 : index
    scf.if %first {} else { memref.store %x, %Y[%i] : !T }
    gpu.barrier
    scf.if %first {
      %ticket = memref.atomic_rmw assign %one, %Y[%c0] : (f32, !T) -> f32
      memref.store %ticket, %s[%c0] : !S
    }
    gpu.barrier
    %got = memref.load %s[%c0] : !S
    %last = arith.cmpf oeq, %got, %one : f32
    %early = arith.xori %last, %on : i1
    %other = arith.xori %i, %c64 : index
    scf.if %first {} else {
      scf.if )",
             reads, R"( {
        %theirs = memref.load %Y[%other] : !T
        memref.store %theirs, %Y[%i] : !T
      }
    }
    gpu.return
  ^unreached:
    %y = arith.addf %x, %x : f32)");
}

TEST(KernelForms, AnAtomicOrdersWhatFollowsItsResult) {
  std::vector<double> values = run(withTicket("%last"));
  EXPECT_EQ(values[5], values[64 + 5]);
  expectReported(withTicket("%early"), "which workgroup (0, 0, 0) reads");
}

TEST(KernelForms, SharedMemoryHasBoundsAndStartsPoisoned) {
  std::string load = "%s = memref.alloca() : !S\n%y = memref.load %s";
  expectReported(load + "[%i] : !S", "outside the kernel's SLM");
  EXPECT_THAT(run(load + "[%t] : !S"), Each(IsNan()));
}

TEST(KernelForms, MaskedChunksNeedOnlyWordAlignment) {
  expectEverywhere(R"(
    %in = arith.cmpi ult, %t, %c16 : index
    %v = xegpu.load %X[%i], %in <{chunk_size = 4}> : !T, index, i1 -> vector<4xf32>
    %y = vector.reduction <add>, %v : vector<4xf32> into f32)",
                   [](int i) -> double { return i % 64 < 16 ? 4 * i + 6 : 0; });
  expectReported(R"(
    %v = xegpu.load %X[%i], %on <{chunk_size = 2}> : !T, index, i1 -> vector<2xf32>
    %y = vector.extract %v[0] : f32 from vector<2xf32>)",
                 "outside every tensor");
}

TEST(KernelForms, DivergentLoopsOnOddVectorsOfBf16) {
  expectEverywhere(
      R"(
    %start = vector.load %X[%t] : !T, vector<5xf32>
    %narrow = arith.truncf %start : vector<5xf32> to vector<5xbf16>
    %ones = arith.constant dense<1.0> : vector<5xbf16>
    %r:2 = scf.while (%k = %c0, %v = %narrow) : (index, vector<5xbf16>) -> (index, vector<5xbf16>) {
      %go = arith.cmpi ult, %k, %lane : index
      scf.condition(%go) %k, %v : index, vector<5xbf16>
    } do {
    ^body(%k: index, %v: vector<5xbf16>):
      %next = arith.addi %k, %c1 : index
      %more = arith.addf %v, %ones : vector<5xbf16>
      scf.yield %next, %more : index, vector<5xbf16>
    }
    %picked = vector.extract %r#1[%sg] : bf16 from vector<5xbf16>
    %y = arith.extf %picked : bf16 to f32)",
      [](int i) -> double { return i % 64 + i % 16 + i / 16 % 4; });
}

TEST(KernelForms, MathFunctions) {
  expectEverywhere(R"(
    xegpu.fence memory_kind = global, fence_scope = workgroup
    xegpu.prefetch %X[%i] : !T, index
    %0 = math.sin %x : f32
    %1 = math.erf %0 : f32
    %2 = math.exp %1 : f32
    %3 = math.rsqrt %2 : f32
    %4 = math.tanh %3 : f32
    %5 = math.log %4 : f32
    %y = math.powf %2, %5 : f32)",
                   [](int i) {
                     double e = std::exp(std::erf(std::sin(i)));
                     return std::pow(e, std::log(std::tanh(1 / std::sqrt(e))));
                   });
}

} // namespace xetune
