#include "measure/emulator/Memory.h"

#include "measure/emulator/Grid.h"
#include "space/Error.h"
#include "space/Text.h"

#include <cstring>

namespace xetune {

void failUndefined(const std::string &place, const Dim3 &workgroup,
                   int64_t subgroup, const std::string &what) {
  throw CandidateError(Status::WrongResult,
                       cat(place, "undefined on the GPU, in workgroup (",
                           join(workgroup), "), subgroup ", subgroup, ": ",
                           what));
}

static uint64_t addressOf(const void *pointer) {
  return reinterpret_cast<uint64_t>(pointer);
}

WorkgroupMemory::WorkgroupMemory(const LaunchMemory &launch)
    : launch(launch), shared(launch.sharedBytes / sizeof(SharedLine) + 1) {
  if (launch.history)
    history.emplace(*launch.history);
}

void WorkgroupMemory::start(const Dim3 &workgroup) {
  std::memset(shared.data(), kUndefinedByte, launch.sharedBytes);
  if (history)
    history->start(numberOf(workgroup, launch.grid), launch.subgroups);
}

void WorkgroupMemory::passBarrier(bool fencesGlobal) {
  if (history)
    history->passBarrier(fencesGlobal);
}

void WorkgroupMemory::passAtomic(Actor actor, const std::byte *at,
                                 bool readsResult) {
  if (history)
    history->passAtomic(actor, addressOf(at), readsResult);
}

bool WorkgroupMemory::findRegion(uint64_t address, int64_t bytes,
                                 bool mayWrite) {
  auto covers = [&](const Region &candidate) {
    return candidate.covers(address, bytes, mayWrite);
  };
  if (region && covers(*region))
    return true;
  auto found = std::ranges::find_if(launch.regions, covers);
  region = found == launch.regions.end() ? nullptr : &*found;
  return region;
}

std::byte *WorkgroupMemory::search(MemorySpace space, uint64_t address,
                                   int64_t bytes, uint64_t alignment,
                                   bool mayWrite) {
  if (space == MemorySpace::Global && !findRegion(address, bytes, mayWrite))
    throw Undefined(mayWrite ? "a store is outside every output"
                             : "a load is outside every tensor");
  if (space == MemorySpace::Shared &&
      (int64_t(address) < 0 || int64_t(address) > launch.sharedBytes - bytes))
    throw Undefined("an access is outside the kernel's SLM");
  if ((address & (alignment - 1)) != 0)
    throw Undefined("an access is misaligned");
  return space == MemorySpace::Global
             ? region->at(address, bytes)
             : reinterpret_cast<std::byte *>(shared.data()) + address;
}

static std::string describe(Actor actor) {
  return actor.lane == Actor::kEveryLane
             ? cat("subgroup ", actor.subgroup)
             : cat("lane ", int(actor.lane), " of subgroup ", actor.subgroup);
}

void WorkgroupMemory::record(MemorySpace space, AccessKind kind, Actor actor,
                             const std::byte *at, int64_t bytes,
                             const std::byte *stored) {
  std::optional<RacingAccess> race =
      history->record(space, kind, actor, addressOf(at), bytes, stored);
  if (!race)
    return;
  bool isGlobal = space == MemorySpace::Global;
  // In the order of `AccessKind`.
  constexpr std::array kVerbs = {"reads", "writes", "atomically updates",
                                 "atomically accesses"};
  throw Undefined(cat(
      "a race: ",
      actor.lane == Actor::kEveryLane ? "it" : cat("lane ", int(actor.lane)),
      " ", kVerbs[size_t(kind)], " byte ",
      race->address -
          (isGlobal ? addressOf(region->data) : addressOf(shared.data())),
      " of ", isGlobal ? region->name : "SLM", ", which ",
      race->workgroup
          ? cat("workgroup (", join(workgroupAt(*race->workgroup, launch.grid)),
                ")")
          : describe(race->actor),
      " ", kVerbs[size_t(race->kind)],
      kind == AccessKind::Store && race->kind == kind ? " with another value"
                                                      : "",
      race->workgroup ? "" : ", with no barrier between"));
}

namespace {
/// The part of a block that lies in its matrix. `left` is where the whole block
/// starts in a row.
struct Clipped {
  int64_t left, begin, bytes, top, bottom;
};
} // namespace

static Clipped clip(const BlockMessage &message, const BlockArguments &at,
                    int64_t index) {
  int64_t elementBytes = message.bits / 8;
  int64_t left = (at.x + index * message.width) * elementBytes;
  int64_t begin = std::max<int64_t>(left, 0);
  int64_t end =
      std::min<int64_t>(left + message.width * elementBytes, at.width);
  return {left, begin, end - begin, std::max(at.y, 0),
          std::min<int64_t>(at.y + message.height, at.height)};
}

void WorkgroupMemory::admit(const BlockMessage &message,
                            const BlockArguments &at) {
  Surface surface{at.base, at.width, at.height, at.pitch};
  if (launch.isHandWritten && message.op == BlockOp::Prefetch)
    return;
  if (launch.isHandWritten) {
    surface.width = 64;
    surface.pitch += surface.pitch < 64 ? 64 : 0;
  }
  if (const char *rule = brokenSurfaceRule(surface))
    throw Undefined(cat("block I/O with width ", at.width, ", height ",
                        at.height, " and pitch ", at.pitch, ", but ", rule));
  if (!launch.architecture.suitsHeight(message, at.height))
    throw Undefined(cat("a transforming load of a matrix of ", at.height,
                        " rows, which end inside a 32-bit word"));
  if (at.x * message.bits % 32 != 0)
    throw Undefined(
        cat("a block starts at column ", at.x, ", inside a 32-bit word"));
  int64_t begin = 0, end = int64_t{at.pitch} * (at.height - 1) + at.width;
  if (launch.isHandWritten) {
    BlockMessage all = message;
    all.width *= message.count;
    Clipped part = clip(all, at, 0);
    if (part.bytes <= 0 || part.bottom <= part.top)
      return;
    begin = part.top * at.pitch + part.begin;
    end = (part.bottom - 1) * at.pitch + part.begin + part.bytes;
  }
  if (!findRegion(at.base + begin, end - begin, message.op == BlockOp::Write))
    throw Undefined(
        "a block message's matrix reaches outside the tensors it may touch");
}

const std::byte *WorkgroupMemory::viewBlock(const BlockMessage &message,
                                            const BlockArguments &at,
                                            int64_t index) const {
  Clipped part = clip(message, at, index);
  if (part.bytes * 8 != message.width * message.bits ||
      part.bottom - part.top != message.height || (history && region->writable))
    return nullptr;
  uint64_t first = at.base + part.top * at.pitch + part.left;
  for (int64_t row = 1; row < message.height && region->lazy; ++row)
    region->at(first + row * at.pitch, part.bytes);
  return region->at(first, part.bytes);
}

int64_t WorkgroupMemory::moveBlock(const BlockMessage &message,
                                   const BlockArguments &at, int64_t index,
                                   Actor actor, std::byte *rows,
                                   int64_t stride) {
  Clipped part = clip(message, at, index);
  for (int64_t y = part.top; y < part.bottom && part.bytes > 0; ++y) {
    std::byte *row = rows + (y - at.y) * stride + part.begin - part.left;
    std::byte *memory =
        region->at(at.base + y * at.pitch + part.begin, part.bytes);
    if (message.op == BlockOp::Write) {
      note(MemorySpace::Global, AccessKind::Store, actor, memory, part.bytes,
           row);
      std::memcpy(memory, row, part.bytes);
    } else {
      note(MemorySpace::Global, AccessKind::Load, actor, memory, part.bytes);
      std::memcpy(row, memory, part.bytes);
    }
  }
  return std::max<int64_t>(part.bytes, 0) *
         std::max<int64_t>(part.bottom - part.top, 0);
}

} // namespace xetune
