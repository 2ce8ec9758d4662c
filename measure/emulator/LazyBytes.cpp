#include "measure/emulator/LazyBytes.h"

#include "space/BlockIo.h"
#include "space/Math.h"

#include <tbb/parallel_for.h>

#include <cstdlib>
#include <thread>

namespace xetune {

/// Linux gives a large allocation its pages only when they are touched.
LazyBytes::LazyBytes(int64_t size)
    : size(size),
      memory(static_cast<std::byte *>(std::aligned_alloc(
                 kTensorAlignment, roundUp(size, kTensorAlignment))),
             std::free) {}

void LazyBytes::define(Maker newMaker) {
  maker = std::move(newMaker);
  states = std::vector<std::atomic<State>>(ceilDiv(size, kPartBytes));
  complete = false;
}

void LazyBytes::make(size_t part) const {
  std::atomic<State> &state = states[part];
  if (State missing = Missing;
      state.compare_exchange_strong(missing, UnderWay)) {
    int64_t offset = int64_t(part) * kPartBytes;
    maker(offset,
          {data() + offset, size_t(std::min(kPartBytes, size - offset))});
    state.store(Made, std::memory_order_release);
  }
  while (state.load(std::memory_order_acquire) != Made)
    std::this_thread::yield();
}

void LazyBytes::needAll() const {
  if (isComplete())
    return;
  tbb::parallel_for(size_t{0}, states.size(), [&](size_t part) { make(part); });
  complete = true;
}

} // namespace xetune
