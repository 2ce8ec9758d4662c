#include "db/storage/Hardware.h"

#include "db/encoding/Json.h"

namespace xetune {

std::string hardwareOf(const DeviceId &device) {
  if (device.kind != DeviceId::Other)
    return toString(device.kind);
  // A GPU's identity is its PCI id, and a CPU's is its name.
  bool isCpu =
      !device.identity.empty() && device.name.ends_with(device.identity);
  return isCpu ? "cpu" : "other";
}

std::string sourceOf(const DeviceId &device) {
  static const std::map<std::string, std::string> sources = {
      {"gpu", "measured"},
      {"model", "estimated"},
      {"cpu", "measured on CPU"},
      {"other", "measured on another device"}};
  return sources.at(hardwareOf(device));
}

} // namespace xetune
