#pragma once

#include <string>

namespace xetune {

/// What judged a candidate. Times from different devices are never compared.
struct DeviceId {
  enum Kind {
    /// The very GPU that the code was compiled for.
    Gpu,
    /// The cost model of that GPU.
    Model,
    /// The built-in CPU device.
    Cpu,
    /// Any other device of a driver, such as a CPU runtime or another GPU.
    Other
  };
  Kind kind = Gpu;
  /// `cpu`, `model`, or an API's name, a colon and the device's name.
  std::string name;
  /// The PCI id of a GPU, or the name of a CPU.
  std::string identity;

  const char *source() const {
    return kind == Model ? "estimated" : "measured";
  }
  auto operator<=>(const DeviceId &) const = default;
};

inline DeviceId modelDevice() { return {DeviceId::Model, "model", ""}; }

/// Whether the last-level cache is flushed before each timed run.
enum class CacheMode { Cold, Warm };

} // namespace xetune
