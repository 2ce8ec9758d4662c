#include "measure/cpu/Subgroup.h"

#include "measure/cpu/Collectives.h"
#include "space/Error.h"
#include "space/Layout.h"
#include "space/Text.h"

#include <algorithm>
#include <cstring>

namespace xetune {

SubgroupRunner::SubgroupRunner(ResumableKernel *code,
                               const PhasedKernel &kernel,
                               const std::vector<Region> &regions)
    : LaneContext{.checkAccess = check}, code(code), kernel(kernel),
      regions(regions),
      frameBuffer({"frame", ElementType::I8, {kernel.frameBytes + 1}}),
      frame(frameBuffer.mutableBytes().data()) {
  for (const Region &region : regions)
    pointers.push_back(region.data);
  arguments = pointers.data();
}

void SubgroupRunner::fail(const std::string &what) const {
  throw CandidateError(Status::WrongResult,
                       cat("undefined on the GPU, in workgroup (",
                           join(workgroup), "), subgroup ", subgroup, ": ",
                           what));
}

bool SubgroupRunner::covers(uint64_t address, int64_t bytes,
                            bool isWrite) const {
  return std::ranges::any_of(regions, [&](const Region &region) {
    auto offset = int64_t(address - reinterpret_cast<uint64_t>(region.data));
    return offset >= 0 && offset <= region.bytes - bytes &&
           (!isWrite || region.writable);
  });
}

void *SubgroupRunner::check(LaneContext *context, void *pointer, uint32_t bytes,
                            uint32_t alignment, uint32_t isWrite) {
  auto &self = *static_cast<SubgroupRunner *>(context);
  auto address = reinterpret_cast<uint64_t>(pointer);
  if (!self.covers(address, bytes, isWrite))
    self.fault = isWrite ? "a store is outside every output"
                         : "a load is outside every tensor";
  else if ((address & (alignment - 1)) != 0)
    self.fault = "an access is misaligned";
  return self.fault ? self.harmless.data() : pointer;
}

void SubgroupRunner::send(const BlockMessage &message,
                          const std::vector<Slot> &slots) {
  const std::byte *passed = frame + slots[0].offset;
  BlockArguments at{};
  if (std::memcmp(passed, passed + sizeof(at), (kLanes - 1) * sizeof(at)) != 0)
    fail("the lanes pass different arguments to a block message");
  std::memcpy(&at, passed, sizeof(at));

  if (const char *rule =
          brokenSurfaceRule({at.base, at.width, at.height, at.pitch}))
    fail(cat("block I/O with width ", at.width, ", height ", at.height,
             " and pitch ", at.pitch, ", but ", rule));
  if (at.x * message.bits % 32 != 0)
    fail(cat("a block starts at column ", at.x, ", inside a 32-bit word"));
  if (!covers(at.base, int64_t{at.pitch} * (at.height - 1) + at.width,
              message.op == BlockOp::Write))
    fail("a block message's matrix reaches outside the tensors it may touch");
  if (message.op != BlockOp::Prefetch)
    moveBlocks(message, at, frame + slots[1].offset, slots[1].stride);
}

void SubgroupRunner::run(const std::array<int64_t, 3> &workgroupId,
                         int64_t subgroupId) {
  std::ranges::copy(workgroupId, workgroup);
  subgroup = subgroupId;
  for (uint32_t phase = 0;;) {
    uint32_t next = code(this, frame, 0, phase);
    for (uint64_t lane = 1; lane < kLanes; ++lane)
      if (code(this, frame, lane, phase) != next)
        fail("only some lanes reach a subgroup built-in");
    if (fault)
      fail(fault);
    if (next == 0)
      return;
    phase = next;
    for (const auto &[builtin, slots] : kernel.phases[phase - 1]) {
      if (const auto *shape = std::get_if<MatrixMad>(&builtin))
        dpas(*shape, frame + slots[0].offset, frame + slots[1].offset,
             frame + slots[2].offset, frame + slots[3].offset);
      else
        send(std::get<BlockMessage>(builtin), slots);
    }
  }
}

} // namespace xetune
