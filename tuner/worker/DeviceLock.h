#pragma once

#include "measure/Device.h"

namespace xetune {

/// While one exists, no other xetune on this machine uses the device. The
/// constructor waits for its turn.
class DeviceLock {
public:
  explicit DeviceLock(const DeviceInfo &device);
  DeviceLock(const DeviceLock &) = delete;
  DeviceLock &operator=(const DeviceLock &) = delete;
  ~DeviceLock();

private:
  explicit DeviceLock(int file) : file(file) {}

  int file;
};

} // namespace xetune
