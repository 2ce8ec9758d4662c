// What compilers seldom emit, and faults that no compiler would.
#include "measure/sim/Thread.h"

#include <gmock/gmock.h>

namespace xetune::sim {
using namespace testing;

namespace {
class Machine : public Test {
protected:
  /// Runs a kernel on 16 lanes. It finds the tensor's address in r0, and each
  /// lane's number in r1, as words. Returns the first eight words of r2.
  std::array<uint32_t, 8> run(const std::string &body) {
    LaunchHistory history(false);
    WorkgroupMemory memory({.architecture = findTarget("b580").architecture,
                            .regions = regions,
                            .grid = {1, 1, 1},
                            .subgroups = 1,
                            .sharedBytes = 64,
                            .history = &history});
    memory.start({});
    Thread thread{.memory = &memory};
    for (std::vector<std::byte> &slot : thread.scratch)
      slot.resize(256 + Thread::kFillSlack);
    thread.reset(0xFFFF);
    thread.set(0, reinterpret_cast<uint64_t>(tensor.data()));
    for (uint32_t lane = 0; lane < 16; ++lane)
      thread.set(kRegisterBytes + int64_t{4} * lane, lane);
    EXPECT_EQ(
        thread.run(parseAssembly("(W) mov (16|M0) r2.0<1>:d 0:w\n" + body +
                                 "\n(W) send.gtwy (1|M0) null r0 null:0 "
                                 "0x0 0x0 {EOT}"),
                   1000),
        Thread::Stop::Ended);
    return thread.get<std::array<uint32_t, 8>>(2 * kRegisterBytes);
  }

  void expectUndefined(const std::string &body, const std::string &what) {
    EXPECT_THAT([&] { run(body); }, ThrowsMessage<Undefined>(HasSubstr(what)));
  }

  alignas(64) std::array<std::byte, 256> tensor{};
  std::vector<Region> regions = {{tensor.data(), 256, true}};
};
} // namespace

TEST_F(Machine, RegionsRepeatAndSkip) {
  EXPECT_THAT(run("mov (8|M0) r2.0<1>:d -r1.1<4;2,0>:d"),
              ElementsAre(-1U, -1U, -5U, -5U, -9U, -9U, -13U, -13U));
  EXPECT_THAT(run("mov (4|M0) r2.1<2>:d 0xF321:v"),
              ElementsAre(0, 1, 0, 2, 0, 3, 0, -1U));
}

TEST_F(Machine, AFillMayReadPastTheScratchButASpillMayNot) {
  std::string start = "(W) mov (1|M0) r9.0<1>:ud 0x40:ud\n"
                      "(W) mov (16|M0) r4.0<1>:d 7:w\n(W) send.ugm (1|M0) ";
  auto spill = [&](const std::string &registers, const std::string &words) {
    return start + "null r9 r4:" + registers + " 0x0:a0.2 0x0 // wr:1+" +
           registers + ", rd:0; store.ugm.d32x" + words + "t.a32.ss[a0.2]\n";
  };
  EXPECT_THAT(run(spill("1", "16") + start +
                  "r2 r9 null:0 0x0:a0.2 0x0 // wr:1+0, rd:4; "
                  "load.ugm.d32x64t.a32.ss[a0.2]"),
              Each(7));
  expectUndefined(spill("4", "64"), "outside the thread's payload or scratch");
}

TEST_F(Machine, StructuredBranchesAndLoopsDiverge) {
  EXPECT_THAT(run(R"(
      cmp (16|M0) (lt)f0.0 null<1>:d r1.0<1;1,0>:d 3:w
      (f0.0) if (16|M0) Else End
      mov (16|M0) r2.0<1>:d 100:w
      else (16|M0) End End
    Else:
      add (16|M0) r2.0<1>:d r2.0<1;1,0>:d 1:w
      cmp (16|M0) (eq)f0.1 null<1>:d r2.0<1;1,0>:d 6:w
      (f0.1) break (16|M0) Again Again
      cmp (16|M0) (lt)f1.0 null<1>:d r2.0<1;1,0>:d r1.0<1;1,0>:d
    Again:
      (f1.0) while (16|M0) Else
    End:
      endif (16|M0) After
    After:
      add (16|M0) r2.0<1>:d r2.0<1;1,0>:d 10:w)"),
              ElementsAre(110, 110, 110, 13, 14, 15, 16, 16));
}

TEST_F(Machine, TheControlRegisterSetsRounding) {
  EXPECT_THAT(run(R"(
      (W) mov (1|M0) r2.0<1>:f 0xFFFFFFFF:ud
      (W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x30:uw
      (W) mov (1|M0) r2.1<1>:f 0xFFFFFFFF:ud)"),
              ElementsAre(0x4F800000, 0x4F7FFFFF, 0, 0, 0, 0, 0, 0));
}

TEST_F(Machine, AnUnknownInstructionMattersWhenItIsReached) {
  EXPECT_THROW(run("math.erf (16|M0) r2.0<1>:f r1.0<1;1,0>:f"), Unsupported);
  EXPECT_THAT(run("(W) jmpi Past\n illegal\n Past:"), Each(0));
}

TEST_F(Machine, MessagesAreChecked) {
  std::string send =
      "(W) send.ugm (1|M0) r2 r0 null:0 0x0 0x0 // wr:1+0, rd:1; ";
  tensor[252] = std::byte{7};
  EXPECT_EQ(run(send + "load.ugm.d32x1t.a64.flat[A+0xFC]")[0], 7);
  expectUndefined(send + "load.ugm.d32x2t.a64.flat[A+0xFC]",
                  "outside every tensor");
  expectUndefined(send + "load.ugm.d32x2t.a64.flat[A+0x2]", "misaligned");
  expectUndefined("send.slm (16|M0) r2 r1 null:0 0x0 0x0 // wr:1+0, rd:1; "
                  "load.slm.d32.a32.flat[A+0x30]",
                  "outside the kernel's SLM");
  auto matrix = [&](int pitch) {
    return "(W) mov (4|M0) r0.4<1>:d 0:w\n (W) mov (1|M0) r0.2<1>:d 63:w\n"
           "(W) mov (1|M0) r0.3<1>:d 3:w\n (W) mov (1|M0) r0.4<1>:d " +
           std::to_string(pitch - 1) + ":w\n" + send +
           "load_block2d.ugm.d32.a64.flat[A+(0xF,0x3)]";
  };
  EXPECT_EQ(run(matrix(64))[0], 7);
  expectUndefined(matrix(72), "the pitch must be a multiple of 16");
  expectUndefined(matrix(80), "reaches outside the tensors");
}

} // namespace xetune::sim
