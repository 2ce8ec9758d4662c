#include "measure/cpu/Subgroup.h"

#include "measure/cpu/Collectives.h"
#include "space/Error.h"
#include "space/Layout.h"
#include "space/Text.h"

#include <algorithm>
#include <cstring>

namespace xetune {

SubgroupRunner::SubgroupRunner(const LoadedLaunch &loaded, SharedMemory &slm)
    : LaneContext{.arguments = loaded.arguments.data(),
                  .checkGlobal = onGlobalAccess,
                  .checkShared = onSharedAccess},
      loaded(loaded), slm(slm),
      frameBuffer({"frame", ElementType::I8, {loaded.kernel.frameBytes + 1}}),
      frame(frameBuffer.mutableBytes().data()) {
  std::ranges::copy(loaded.launch.grid, grid);
  std::ranges::copy(loaded.launch.block, block);
}

void SubgroupRunner::fail(const std::string &what) const {
  throw CandidateError(
      Status::WrongResult,
      cat(loaded.kernel.places[place], "undefined on the GPU, in workgroup (",
          join(workgroup), "), subgroup ", subgroup, ": ", what));
}

bool SubgroupRunner::covers(uint64_t address, int64_t bytes,
                            bool isWrite) const {
  return std::ranges::any_of(loaded.regions, [&](const Region &region) {
    auto offset = int64_t(address - reinterpret_cast<uint64_t>(region.data));
    return offset >= 0 && offset <= region.bytes - bytes &&
           (!isWrite || region.writable);
  });
}

void *SubgroupRunner::admit(void *address, uint32_t alignment,
                            const char *broken, uint32_t at) {
  if (!broken && (reinterpret_cast<uint64_t>(address) & (alignment - 1)) != 0)
    broken = "an access is misaligned";
  if (broken && !fault) {
    fault = broken;
    place = at;
  }
  return fault ? harmless.data() : address;
}

void *SubgroupRunner::onGlobalAccess(LaneContext *context, void *address,
                                     uint32_t bytes, uint32_t alignment,
                                     uint32_t isWrite, uint32_t at) {
  auto &self = *static_cast<SubgroupRunner *>(context);
  const char *broken = nullptr;
  if (!self.covers(reinterpret_cast<uint64_t>(address), bytes, isWrite))
    broken = isWrite ? "a store is outside every output"
                     : "a load is outside every tensor";
  return self.admit(address, alignment, broken, at);
}

void *SubgroupRunner::onSharedAccess(LaneContext *context, void *address,
                                     uint32_t bytes, uint32_t alignment,
                                     uint32_t isWrite, uint32_t at) {
  auto &self = *static_cast<SubgroupRunner *>(context);
  address = self.slm.data() + reinterpret_cast<intptr_t>(address);
  return self.admit(address, alignment,
                    self.slm.record(address, bytes, isWrite,
                                    self.subgroup * kLanes + self.lane),
                    at);
}

void SubgroupRunner::send(const BlockMessage &message,
                          const std::vector<Slot> &slots) {
  const std::byte *passed = frame + slots[0].offset;
  BlockArguments at{};
  if (std::memcmp(passed, passed + sizeof(at), (kLanes - 1) * sizeof(at)) != 0)
    fail("the lanes pass different arguments to a block message");
  std::memcpy(&at, passed, sizeof(at));

  if (const char *rule = brokenSurfaceRule({.base = at.base,
                                            .width = at.width,
                                            .height = at.height,
                                            .pitch = at.pitch}))
    fail(cat("block I/O with width ", at.width, ", height ", at.height,
             " and pitch ", at.pitch, ", but ", rule));
  if (!loaded.architecture->suitsHeight(message, at.height))
    fail(cat("a transforming load of a matrix of ", at.height,
             " rows, which end inside a 32-bit word"));
  if (at.x * message.bits % 32 != 0)
    fail(cat("a block starts at column ", at.x, ", inside a 32-bit word"));
  if (!covers(at.base, int64_t{at.pitch} * (at.height - 1) + at.width,
              message.op == BlockOp::Write))
    fail("a block message's matrix reaches outside the tensors it may touch");
  if (message.op != BlockOp::Prefetch)
    moveBlocks(message, at, frame + slots[1].offset, slots[1].stride);
}

/// A lane that picks one outside the subgroup gets an undefined value.
static void shuffle(LaneShuffle::Kind kind, size_t lanes, std::byte *frame,
                    const std::vector<Slot> &slots) {
  size_t bytes = slots[0].stride;
  for (size_t lane = 0; lane < lanes; ++lane) {
    uint32_t operand = 0;
    std::memcpy(&operand, frame + slots[1].offset + lane * sizeof(operand),
                sizeof(operand));
    // In the order of `LaneShuffle::Kind`.
    size_t source = std::array<size_t, 4>{operand, lane ^ operand,
                                          lane - operand, lane + operand}[kind];
    std::byte *result = frame + slots[2].offset + lane * bytes;
    if (source < lanes)
      std::memcpy(result, frame + slots[0].offset + source * bytes, bytes);
    else
      std::memset(result, kUndefinedByte, bytes);
  }
}

void SubgroupRunner::start(const Dim3 &workgroupId, int64_t subgroupId) {
  std::ranges::copy(workgroupId, workgroup);
  subgroup = subgroupId;
  lanes = std::min<int64_t>(kLanes,
                            block[0] * block[1] * block[2] - subgroup * kLanes);
  phase = 0;
}

uint32_t SubgroupRunner::advance() {
  ResumableKernel *code = loaded.code;
  while (true) {
    lane = 0;
    uint32_t next = code(this, frame, lane, phase);
    for (lane = 1; lane < lanes; ++lane) {
      uint32_t own = code(this, frame, lane, phase);
      if (own == next || fault)
        continue;
      place = loaded.kernel.phases[(own ? own : next) - 1].front().place;
      fail("only some lanes reach a subgroup built-in or a barrier");
    }
    if (fault)
      fail(fault);
    phase = next;
    if (phase == 0)
      return 0;
    for (const auto &[builtin, slots, at] : loaded.kernel.phases[phase - 1]) {
      place = at;
      if (lanes < kLanes && (std::holds_alternative<MatrixMad>(builtin) ||
                             std::holds_alternative<BlockMessage>(builtin)))
        fail(cat("a dpas or a block message needs 16 lanes, and has ", lanes));
      if (const auto *shape = std::get_if<MatrixMad>(&builtin))
        dpas(*shape, frame + slots[0].offset, frame + slots[1].offset,
             frame + slots[2].offset, frame + slots[3].offset);
      else if (const auto *message = std::get_if<BlockMessage>(&builtin))
        send(*message, slots);
      else if (const auto *exchange = std::get_if<LaneShuffle>(&builtin))
        shuffle(exchange->kind, lanes, frame, slots);
      else
        return phase;
    }
  }
}

} // namespace xetune
