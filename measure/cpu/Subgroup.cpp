#include "measure/cpu/Subgroup.h"

#include "measure/cpu/Collectives.h"
#include "space/Error.h"
#include "space/Layout.h"
#include "space/Text.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace xetune {

/// Enough for the largest access, at its own alignment.
static int64_t stagingBytes(const PhasedKernel &kernel) {
  uint32_t bytes = 1;
  for (const AccessSite &site : kernel.accesses)
    bytes = std::max({bytes, site.bytes, site.alignment});
  return std::bit_ceil(bytes);
}

SubgroupRunner::SubgroupRunner(const LoadedLaunch &loaded,
                               WorkgroupMemory &memory)
    : LaneContext{.arguments = loaded.arguments.data(), .check = onAccess},
      loaded(loaded), memory(memory),
      frameBuffer({"frame", ElementType::I8, {loaded.kernel.frameBytes + 1}}),
      frame(frameBuffer.mutableBytes().data()),
      stagingBuffer(
          {"staged", ElementType::I8, {2 * stagingBytes(loaded.kernel)}}),
      staged(stagingBuffer.mutableBytes().data()) {
  staged += -reinterpret_cast<uint64_t>(staged) % stagingBytes(loaded.kernel);
  std::ranges::copy(loaded.launch.workgroups(), grid);
  std::ranges::copy(loaded.launch.block, block);
}

void SubgroupRunner::fail(const std::string &what) const {
  failUndefined(loaded.kernel.places[place], std::to_array(workgroup), subgroup,
                what);
}

void SubgroupRunner::finishStore() {
  if (!stagedStore)
    return;
  const AccessSite &site = *std::exchange(stagedStore, nullptr);
  memory.note(site.space, AccessKind::Store, actor(), storeTarget, site.bytes,
              staged);
  std::memcpy(storeTarget, staged, site.bytes);
}

void *SubgroupRunner::admit(uint64_t address, const AccessSite &site) {
  finishStore();
  place = site.place;
  std::byte *at = memory.locate(site.space, address, site.bytes, site.alignment,
                                site.mayWrite);
  if (!memory.findsRaces())
    return at;
  if (site.kind == AccessKind::Store) {
    stagedStore = &site;
    storeTarget = at;
    return staged;
  }
  memory.note(site.space, site.kind, actor(), at, site.bytes);
  if (site.kind != AccessKind::Load)
    memory.passAtomic(actor(), at, site.readsResult);
  return at;
}

void *SubgroupRunner::onAccess(LaneContext *context, uint64_t address,
                               uint32_t index) {
  auto &self = *static_cast<SubgroupRunner *>(context);
  try {
    if (!self.fault)
      return self.admit(address, self.loaded.kernel.accesses[index]);
  } catch (const Undefined &error) {
    self.fault = error.what();
  }
  return self.staged;
}

void SubgroupRunner::send(const BlockMessage &message,
                          const std::vector<Slot> &slots) {
  const std::byte *passed = frame + slots[0].offset;
  BlockArguments at{};
  if (std::memcmp(passed, passed + sizeof(at), (kLanes - 1) * sizeof(at)) != 0)
    fail("the lanes pass different arguments to a block message");
  std::memcpy(&at, passed, sizeof(at));
  memory.admit(message, at);
  if (message.op != BlockOp::Prefetch)
    moveBlocks(memory, {uint32_t(subgroup)}, message, at,
               frame + slots[1].offset, slots[1].stride);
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

uint32_t SubgroupRunner::runLane() {
  uint32_t next = loaded.code(this, frame, lane, phase);
  if (fault)
    fail(*fault);
  finishStore();
  return next;
}

uint32_t SubgroupRunner::advance() try {
  while (true) {
    lane = 0;
    uint32_t next = runLane();
    for (lane = 1; lane < lanes; ++lane) {
      uint32_t own = runLane();
      if (own == next)
        continue;
      place = loaded.kernel.phases[(own ? own : next) - 1].front().place;
      fail("only some lanes reach a subgroup built-in or a barrier");
    }
    phase = next;
    if (phase == 0)
      return 0;
    for (const auto &[builtin, slots, at, fences] :
         loaded.kernel.phases[phase - 1]) {
      place = at;
      if (lanes < kLanes && (std::holds_alternative<MatrixMad>(builtin) ||
                             std::holds_alternative<BlockMessage>(builtin)))
        fail(cat("a dpas or a block message needs 16 lanes, and has ", lanes));
      if (const auto *shape = std::get_if<MatrixMad>(&builtin))
        multiplyLanes(*shape, frame + slots[0].offset, frame + slots[1].offset,
                      frame + slots[2].offset, frame + slots[3].offset);
      else if (const auto *message = std::get_if<BlockMessage>(&builtin))
        send(*message, slots);
      else if (const auto *exchange = std::get_if<LaneShuffle>(&builtin))
        shuffle(exchange->kind, lanes, frame, slots);
      else
        return phase;
    }
  }
} catch (const Undefined &error) {
  fail(error.what());
}

} // namespace xetune
