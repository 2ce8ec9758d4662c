#pragma once

#include <string>
#include <tuple>

namespace xetune {

/// What judged a candidate. Times from different devices are never compared.
struct DeviceId {
  /// What its times are of. Databases store this.
  enum Kind {
    /// The very GPU that the code was compiled for.
    Gpu,
    /// The cost model of that GPU, whichever device verifies the kernel.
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

  /// Whether its times are measurements of the target GPU.
  bool isTarget() const { return kind == Gpu; }
  bool isEstimate() const { return kind == Model; }
  /// Whether its times say anything about the target GPU.
  bool speaksForTarget() const { return isTarget() || isEstimate(); }
  const char *source() const { return isEstimate() ? "estimated" : "measured"; }
  /// The name without the API's, for a GPU: it is one device under each API.
  std::string_view ownName() const {
    return std::string_view(name).substr(kind == Gpu ? name.find(':') + 1 : 0);
  }
  std::string_view api() const {
    return std::string_view(name).substr(0, name.find(':'));
  }
  std::strong_ordering operator<=>(const DeviceId &other) const {
    return std::tuple(kind, ownName(), std::string_view(identity)) <=>
           std::tuple(other.kind, other.ownName(),
                      std::string_view(other.identity));
  }
  bool operator==(const DeviceId &other) const {
    return std::is_eq(*this <=> other);
  }
};

inline DeviceId modelDevice() { return {DeviceId::Model, "model", ""}; }

/// Whether the last-level cache is flushed before each timed run.
enum class CacheMode { Cold, Warm };

} // namespace xetune
