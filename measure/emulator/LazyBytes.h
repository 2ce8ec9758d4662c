// Memory whose contents are made when they are first needed, so that a run of a
// few workgroups costs what they touch, and not what their tensors hold.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace xetune {

/// Any number of threads may call the const members at once.
class LazyBytes {
public:
  /// Fills in the part of the memory that starts at `offset`.
  using Maker = std::function<void(int64_t offset, std::span<std::byte> part)>;
  /// No part is longer, and each starts at a multiple of it.
  static constexpr int64_t kPartBytes = 256;

  /// The memory is aligned for block I/O. `data` is null if there is too
  /// little.
  explicit LazyBytes(int64_t size);

  /// Discards the contents.
  void define(Maker maker);

  /// Only the bytes that were passed to `need` may be read or written.
  std::byte *data() const { return memory.get(); }
  void need(int64_t offset, int64_t count) const {
    if (isComplete())
      return;
    for (auto part = size_t(offset) / kPartBytes;
         int64_t(part) * kPartBytes < offset + count; ++part)
      if (states[part].load(std::memory_order_acquire) != Made)
        make(part);
  }
  /// Spreads the work over the cores.
  void needAll() const;
  bool isComplete() const { return complete.load(std::memory_order_acquire); }

private:
  enum State : uint8_t { Missing, UnderWay, Made };

  void make(size_t part) const;

  int64_t size;
  std::unique_ptr<std::byte, void (*)(void *)> memory;
  Maker maker;
  mutable std::vector<std::atomic<State>> states;
  mutable std::atomic<bool> complete = true;
};

} // namespace xetune
