#pragma once

#include "measure/Device.h"

namespace xetune {

/// What `--device` comes to on this machine.
struct DeviceChoice {
  /// For the model, the CPU that verifies its winners.
  DeviceInfo info;
  bool isModel = false;
  /// Why `auto` has come to the CPU, for each GPU that it could not use.
  Strings passedOver;

  /// Whether the host may do other work while a kernel is timed. A CPU's times
  /// would suffer.
  bool allowsWorkBeside() const {
    return isModel || info.id.kind == DeviceId::Gpu;
  }

  DeviceId idFor(const Target &target) const {
    return isModel ? modelDevice() : info.idFor(target);
  }
};

/// Takes the result of `parseDevice`.
DeviceChoice chooseDevice(const std::string &device);

/// That device, and unless it was given by number, every other GPU like it.
std::vector<DeviceChoice> chooseDevices(const std::string &device);

/// The target of a device, or of the first Intel GPU when the device is none;
/// else b580.
Target defaultTarget(const std::string &device);

} // namespace xetune
