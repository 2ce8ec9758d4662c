#include "measure/cpu/SharedMemory.h"

#include "space/Layout.h"

#include <algorithm>
#include <cstring>

namespace xetune {

SharedMemory::SharedMemory(int64_t bytes)
    : buffer({"slm", ElementType::I8, {bytes + 1}}),
      start(buffer.mutableBytes().data()), history(bytes) {}

void SharedMemory::startWorkgroup() {
  std::memset(start, kUndefinedByte, history.size());
  ++epoch;
}

const char *SharedMemory::record(const void *address, int64_t bytes,
                                 bool isWrite, int64_t lane) {
  auto offset = int64_t(reinterpret_cast<uint64_t>(address) -
                        reinterpret_cast<uint64_t>(start));
  if (offset < 0 || offset > std::ssize(history) - bytes)
    return "an access is outside the kernel's SLM";

  auto self = int16_t(lane);
  for (auto &[readers, writers] : std::span(history).subspan(offset, bytes)) {
    bool written = writers.epoch == epoch;
    // The lanes of one subgroup may all store a uniform value to one place.
    if (isWrite && written && writers.first / kLanes != lane / kLanes)
      return "two subgroups write the same SLM with no barrier between";
    if (!isWrite && written && (lane < writers.first || lane > writers.last))
      return "a lane reads SLM that another wrote, with no barrier between";
    if (isWrite && readers.epoch == epoch &&
        (readers.first != lane || readers.last != lane))
      return "a lane writes SLM that another read, with no barrier between";

    Lanes &lanes = isWrite ? writers : readers;
    if (lanes.epoch != epoch)
      lanes = {epoch, self, self};
    lanes.first = std::min(lanes.first, self);
    lanes.last = std::max(lanes.last, self);
  }
  return nullptr;
}

} // namespace xetune
