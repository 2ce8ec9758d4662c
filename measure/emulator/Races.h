// Finds races from a record of who has touched each byte, so that the verdict
// does not depend on the order in which workgroups and subgroups happen to run.
//
// Two accesses to a byte race if nothing orders them and one may change it.
// Atomics do not race with each other, nor do stores of the same value, nor
// does a load of what the same lane has stored race with a store of that value.
#pragma once

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

#include <array>
#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace xetune {

enum class MemorySpace : uint8_t { Global, Shared };

enum class AccessKind : uint8_t {
  Load,
  Store,
  Atomic,
  /// An atomic load, or a compare-and-exchange. A loop of the latter starts
  /// with a plain load, so neither races with one.
  Compare
};

/// Who makes an access, within a workgroup.
struct Actor {
  /// A block message, like all machine code, acts for every lane at once.
  static constexpr uint8_t kEveryLane = 0xFF;
  uint32_t subgroup;
  uint8_t lane = kEveryLane;
};

/// The earlier of two accesses that race.
struct RacingAccess {
  uint64_t address;
  AccessKind kind;
  /// Its workgroup's number if that is another, and otherwise its actor.
  std::optional<uint32_t> workgroup;
  Actor actor;
};

/// The order that atomics give: what a subgroup did before an atomic precedes
/// what any does after it has read the result of a later one at that address.
/// A moment is a stretch of a subgroup's work, and a node of this graph.
class Causality {
public:
  uint32_t after(uint32_t first = 0, uint32_t second = 0);
  /// Returns the moment that follows an atomic.
  uint32_t passAtomic(uint32_t now, uint64_t address, bool readsResult);
  bool precedes(uint32_t earlier, uint32_t now);

private:
  std::vector<std::array<uint32_t, 2>> parents = {{}};
  llvm::DenseMap<uint64_t, uint32_t> lastAtomic;
  /// The moments before `queried`.
  std::vector<bool> past;
  uint32_t queried = 0;
};

/// The accesses to one aligned line of memory.
class LineHistory {
public:
  static constexpr uint64_t kBytes = 64;

  struct Touch {
    /// One bit for each byte.
    uint64_t bytes;
    /// A workgroup or a subgroup, and a lane of it.
    uint32_t group;
    uint32_t moment;
    uint8_t lane;
    AccessKind kind;
  };

  /// Returns the part of an earlier access with which `now` races, or else
  /// records it. `stored` is a store's value, from its first byte on.
  std::optional<Touch> add(Touch now, const std::byte *stored,
                           Causality *causality);
  void clear();

private:
  uint64_t replaceValue(uint64_t bytes, const std::byte *stored);
  void append(const Touch &now);

  llvm::SmallVector<Touch, 1> touches;
  /// For each kind of access, the bytes that it has touched; and for which two
  /// actors are on record, which is enough to show a race with any third.
  std::array<uint64_t, 4> once{}, twice{};
  /// The bytes to which one actor has stored several values.
  uint64_t varied = 0;
  std::array<std::byte, kBytes> value;
};

/// What the workgroups of a launch have done to global memory. It grows with
/// the lines that they touch.
class LaunchHistory {
public:
  /// If the kernel reads the result of an atomic, then what it does may depend
  /// on the order of its workgroups, so they must run one after another.
  explicit LaunchHistory(bool readsAtomics)
      : causality(readsAtomics ? std::make_unique<Causality>() : nullptr) {}

  struct Line {
    std::atomic_flag busy;
    LineHistory history;
  };
  Line &lineAt(uint64_t address);

  /// Null unless the kernel reads the result of an atomic.
  const std::unique_ptr<Causality> causality;

private:
  static constexpr uint64_t kPageLines = 8;
  struct Shard {
    std::mutex mutex;
    llvm::DenseMap<uint64_t, std::unique_ptr<std::array<Line, kPageLines>>>
        pages;
  };
  std::array<Shard, 64> shards;
};

/// What one workgroup has done since its last barrier.
class WorkgroupHistory {
public:
  explicit WorkgroupHistory(LaunchHistory &launch) : launch(launch) {}

  void start(uint32_t workgroup, int64_t subgroups);
  void passBarrier(bool fencesGlobal);
  void passAtomic(Actor actor, uint64_t address, bool readsResult);
  std::optional<RacingAccess> record(MemorySpace space, AccessKind kind,
                                     Actor actor, uint64_t address,
                                     uint64_t bytes, const std::byte *stored);

private:
  struct Line {
    uint32_t epoch;
    /// Null for SLM.
    LaunchHistory::Line *global;
    LineHistory history;
  };
  Line &lineAt(MemorySpace space, uint64_t address);

  LaunchHistory &launch;
  uint32_t workgroup = 0;
  /// For each space, the barriers that have fenced it.
  std::array<uint32_t, 2> epochs{};
  /// Each subgroup's present moment.
  std::vector<uint32_t> moments;
  llvm::DenseMap<uint64_t, Line *> lines;
  /// Kept from one workgroup to the next.
  std::deque<Line> storage;
};

} // namespace xetune
