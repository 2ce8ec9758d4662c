#include "measure/gpu/Flush.h"

#include "codegen/compiler/Toolchain.h"

namespace xetune {

/// The store almost never runs, but keeps the compiler from dropping the load.
constexpr std::string_view kBody = R"(
gpu.module @m {
  gpu.func @flush(%junk: !junk) kernel {
    %four = arith.constant 4 : index
    %rare = arith.constant 123456789 : i32
    %lane = gpu.global_id x
    %first = arith.muli %lane, %four : index
    %words = vector.load %junk[%first] : !junk, vector<4xi32>
    %mixed = vector.reduction <xor>, %words : vector<4xi32> into i32
    %hit = arith.cmpi eq, %mixed, %rare : i32
    scf.if %hit {
      memref.store %rare, %junk[%first] : !junk
    }
    gpu.return
  }
})";

Candidate flushKernel(int64_t cacheBytes, const Architecture &architecture) {
  constexpr int64_t kLeastCache = 32 << 20, kLaneBytes = 16, kSubgroups = 16;
  int64_t grf = architecture.mostRegisters();
  int64_t lanes = std::min(kSubgroups, architecture.maxSubgroups(grf)) * kLanes;
  // It reads twice the cache's size, since replacement is not exactly LRU.
  int64_t workgroups =
      ceilDiv(2 * std::max(kLeastCache, cacheBytes), lanes * kLaneBytes);
  Tensor junk{.name = "junk",
              .type = ElementType::I32,
              .shape = {workgroups * lanes * 4},
              .access = Access::ReadWrite};
  return Toolchain(std::nullopt, Cache::fromEnvironment())
      .compile({.xegpu = cat("!junk = memref<", junk.shape[0], "xi32>", kBody),
                .signature = {.scratch = {junk},
                              .launches = {{.kernel = "flush",
                                            .grid = {workgroups, 1, 1},
                                            .block = {lanes, 1, 1},
                                            .arguments = {junk.name}}}},
                .grf = grf},
               {.architecture = architecture});
}

} // namespace xetune
