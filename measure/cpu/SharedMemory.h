// A workgroup's SLM, with a record of who touched each byte since the last
// barrier. Running subgroups one after another would hide most races otherwise.
#pragma once

#include "measure/Buffer.h"

namespace xetune {

/// What stands for an undefined value. Every float made of it is a NaN.
constexpr int kUndefinedByte = 0xFF;

class SharedMemory {
public:
  explicit SharedMemory(int64_t bytes);

  std::byte *data() const { return start; }
  void startWorkgroup();
  void passBarrier() { ++epoch; }

  /// Notes an access by a lane of the workgroup. Returns why it is undefined on
  /// the GPU, or null.
  const char *record(const void *address, int64_t bytes, bool isWrite,
                     int64_t lane);

private:
  /// The lowest and highest lanes that made an access in an epoch.
  struct Lanes {
    uint32_t epoch = 0;
    int16_t first = 0, last = 0;
  };
  struct History {
    Lanes readers, writers;
  };

  Buffer buffer;
  std::byte *start;
  std::vector<History> history;
  uint32_t epoch = 0;
};

} // namespace xetune
