#include "measure/emulator/Races.h"

#include <bit>
#include <cstring>
#include <thread>

namespace xetune {

uint32_t Causality::after(uint32_t first, uint32_t second) {
  parents.push_back({first, second});
  return parents.size() - 1;
}

uint32_t Causality::passAtomic(uint32_t now, uint64_t address,
                               bool readsResult) {
  uint32_t &last = lastAtomic[address];
  last = after(now, last);
  return after(readsResult ? last : now);
}

bool Causality::precedes(uint32_t earlier, uint32_t now) {
  if (queried != now) {
    queried = now;
    past.assign(now + 1, false);
    past[now] = true;
    for (uint32_t moment = now; moment > 0; --moment)
      if (past[moment])
        past[parents[moment][0]] = past[parents[moment][1]] = true;
  }
  return earlier < now && past[earlier];
}

static bool conflict(AccessKind first, AccessKind second) {
  auto [low, high] = std::minmax(first, second);
  return first == AccessKind::Store || second == AccessKind::Store ||
         (low == AccessKind::Load && high == AccessKind::Atomic);
}

static bool haveSameActor(const LineHistory::Touch &first,
                          const LineHistory::Touch &second) {
  return first.group == second.group &&
         (first.lane == second.lane || first.lane == Actor::kEveryLane ||
          second.lane == Actor::kEveryLane);
}

void LineHistory::clear() {
  touches.clear();
  once = twice = {};
  varied = 0;
}

/// Returns the bytes in which `stored` differs from an earlier store.
uint64_t LineHistory::replaceValue(uint64_t bytes, const std::byte *stored) {
  int first = std::countr_zero(bytes);
  uint64_t changed = 0;
  for (uint64_t rest = bytes & once[size_t(AccessKind::Store)]; rest;
       rest &= rest - 1)
    if (int at = std::countr_zero(rest); value[at] != stored[at - first])
      changed |= uint64_t{1} << at;
  std::memcpy(&value[first], stored, std::bit_width(bytes) - first);
  return changed;
}

void LineHistory::append(const Touch &now) {
  once[size_t(now.kind)] |= now.bytes;
  for (Touch &touch : llvm::reverse(touches)) {
    if (touch.group != now.group || touch.lane != now.lane)
      break;
    if (touch.kind == now.kind && touch.moment == now.moment) {
      touch.bytes |= now.bytes;
      return;
    }
  }
  touches.push_back(now);
}

std::optional<LineHistory::Touch>
LineHistory::add(Touch now, const std::byte *stored, Causality *causality) {
  auto kind = size_t(now.kind);
  bool isStore = now.kind == AccessKind::Store;
  uint64_t changed = isStore ? replaceValue(now.bytes, stored) : 0;
  uint64_t contested = 0;
  for (size_t other = 0; other < once.size(); ++other)
    if (conflict(AccessKind(other), now.kind))
      contested |= once[other] & now.bytes;
  if (!contested && !(now.bytes & ~twice[kind]))
    return std::nullopt;
  if (!contested && !(now.bytes & once[kind])) {
    append(now);
    return std::nullopt;
  }

  uint64_t ownStores = 0, recorded = 0;
  for (const Touch &touch : touches) {
    if (!haveSameActor(touch, now))
      continue;
    if (touch.kind == AccessKind::Store)
      ownStores |= touch.bytes;
    if (touch.kind == now.kind && touch.lane == now.lane &&
        touch.moment == now.moment)
      recorded |= touch.bytes;
  }
  varied |= changed & ownStores;
  if (now.kind == AccessKind::Load)
    now.bytes &= ~ownStores;

  for (Touch touch : touches) {
    if (haveSameActor(touch, now) || !conflict(touch.kind, now.kind))
      continue;
    touch.bytes &= now.bytes;
    // The lanes of a subgroup run in step, so they may all store one value and
    // then all another.
    if (isStore && touch.kind == AccessKind::Store)
      touch.bytes &=
          touch.group == now.group ? changed & ~varied : changed | varied;
    if (touch.bytes &&
        !(causality && causality->precedes(touch.moment, now.moment)))
      return touch;
  }

  now.bytes &= ~recorded & ~twice[kind];
  if (!isStore && !causality)
    twice[kind] |= now.bytes & once[kind];
  if (now.bytes)
    append(now);
  return std::nullopt;
}

LaunchHistory::Line &LaunchHistory::lineAt(uint64_t address) {
  uint64_t line = address / LineHistory::kBytes;
  uint64_t number = line / kPageLines;
  Shard &shard = shards[number % shards.size()];
  std::lock_guard lock(shard.mutex);
  auto &page = shard.pages[number / shards.size()];
  if (!page)
    page = std::make_unique<std::array<Line, kPageLines>>();
  return (*page)[line % kPageLines];
}

void WorkgroupHistory::start(uint32_t number, int64_t subgroups) {
  workgroup = number;
  lines.clear();
  moments.resize(subgroups);
  for (uint32_t &moment : moments)
    moment = launch.causality ? launch.causality->after() : 0;
}

void WorkgroupHistory::passBarrier(bool fencesGlobal) {
  ++epochs[size_t(MemorySpace::Shared)];
  if (!fencesGlobal)
    return;
  ++epochs[size_t(MemorySpace::Global)];
  if (!launch.causality)
    return;
  uint32_t joined = 0;
  for (uint32_t moment : moments)
    joined = launch.causality->after(joined, moment);
  for (uint32_t &moment : moments)
    moment = launch.causality->after(joined);
}

void WorkgroupHistory::passAtomic(Actor actor, uint64_t address,
                                  bool readsResult) {
  uint32_t &moment = moments[actor.subgroup];
  if (launch.causality)
    moment = launch.causality->passAtomic(moment, address, readsResult);
}

WorkgroupHistory::Line &WorkgroupHistory::lineAt(MemorySpace space,
                                                 uint64_t address) {
  uint32_t epoch = epochs[size_t(space)];
  auto [found, isNew] = lines.try_emplace(address / LineHistory::kBytes);
  if (isNew) {
    if (storage.size() < lines.size())
      storage.emplace_back();
    found->second = &storage[lines.size() - 1];
    found->second->global =
        space == MemorySpace::Global ? &launch.lineAt(address) : nullptr;
  }
  Line &line = *found->second;
  if (isNew || line.epoch != epoch) {
    line.epoch = epoch;
    line.history.clear();
  }
  return line;
}

std::optional<RacingAccess>
WorkgroupHistory::record(MemorySpace space, AccessKind kind, Actor actor,
                         uint64_t address, uint64_t bytes,
                         const std::byte *stored) {
  constexpr uint64_t kLine = LineHistory::kBytes;
  Causality *causality = launch.causality.get();
  for (uint64_t done = 0, count = 0; done < bytes; done += count) {
    uint64_t at = address + done, first = at % kLine;
    count = std::min(bytes - done, kLine - first);
    const std::byte *part = stored ? stored + done : nullptr;
    auto placeOf = [&](const LineHistory::Touch &touch) {
      return at - first + std::countr_zero(touch.bytes);
    };
    LineHistory::Touch now{.bytes = ~uint64_t{0} >> (kLine - count) << first,
                           .group = actor.subgroup,
                           .moment = moments[actor.subgroup],
                           .lane = actor.lane,
                           .kind = kind};
    Line &line = lineAt(space, at);
    if (auto other = line.history.add(now, part, causality))
      return RacingAccess{
          placeOf(*other), other->kind, {}, {other->group, other->lane}};
    if (!line.global)
      continue;

    now.group = workgroup;
    now.lane = Actor::kEveryLane;
    while (line.global->busy.test_and_set(std::memory_order_acquire))
      std::this_thread::yield();
    auto other = line.global->history.add(now, part, causality);
    line.global->busy.clear(std::memory_order_release);
    if (other)
      return RacingAccess{placeOf(*other), other->kind, other->group};
  }
  return std::nullopt;
}

} // namespace xetune
