#include "space/Target.h"

#include "space/Error.h"
#include "space/Text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <sstream>

namespace xetune {

static double positiveNumber(const std::string &key, const std::string &text) {
  double value = 0;
  const char *last = text.data() + text.size();
  if (std::from_chars(text.data(), last, value).ptr != last || !(value > 0) ||
      std::isinf(value))
    throw InputError(
        cat("'", key, "' must be a positive number, not '", text, "'"), key);
  return value;
}

static std::vector<uint32_t> parsePciIds(std::string text) {
  std::ranges::replace(text, ',', ' ');
  std::istringstream stream(text);
  std::vector<uint32_t> ids;
  for (uint32_t id = 0; stream >> std::hex >> id;)
    ids.push_back(id);
  if (!stream.eof())
    throw InputError("'pci_ids' must be hexadecimal, as in [0xE20B]",
                     "pci_ids");
  return ids;
}

Target makeTarget(const TargetFields &fields) {
  static const std::map<std::string, double Target::*> numbers = {
      {"xe_cores", &Target::xeCores},
      {"clock_mhz", &Target::clockMhz},
      {"dpas_ops_per_clock", &Target::dpasOpsPerClock},
      {"memory_gb_per_s", &Target::memoryGbPerS},
      {"memory_gb", &Target::memoryGb},
      {"l2_mb", &Target::l2Mb},
      {"dpas_efficiency", &Target::dpasEfficiency},
      {"memory_efficiency", &Target::memoryEfficiency},
      {"l1_bytes_per_clock", &Target::l1BytesPerClock},
      {"l2_bytes_per_clock", &Target::l2BytesPerClock},
      {"message_clocks", &Target::messageClocks},
      {"l1_latency_ns", &Target::l1LatencyNs},
      {"l2_latency_ns", &Target::l2LatencyNs},
      {"memory_latency_ns", &Target::memoryLatencyNs},
      {"launch_us", &Target::launchUs}};
  std::vector<std::string> keys = {"name", "description", "pci_ids",
                                   "ocloc_device"};
  for (const auto &[key, member] : numbers)
    keys.push_back(key);
  for (const auto &[key, text] : fields)
    if (!std::ranges::count(keys, key))
      throw InputError(unknownWord("target key", key, keys), key);
  for (const std::string &key : keys)
    if (!fields.contains(key))
      throw InputError(cat("the target has no '", key,
                           "'; start from a file in configs/targets"));

  Target target{lowercase(fields.at("name")), fields.at("description"),
                fields.at("ocloc_device"), parsePciIds(fields.at("pci_ids"))};
  for (const auto &[key, member] : numbers)
    target.*member = positiveNumber(key, fields.at(key));
  return target;
}

const std::vector<Target> &builtInTargets() {
  static const std::vector<Target> targets = [] {
    std::vector<Target> all;
    for (const TargetFields &fields : std::initializer_list<TargetFields>{
#include "space/Targets.inc"
         })
      all.push_back(makeTarget(fields));
    return all;
  }();
  return targets;
}

const Target &findTarget(const std::string &name) {
  std::string wanted = lowercase(name);
  std::vector<std::string> names;
  for (const Target &target : builtInTargets()) {
    if (target.name == wanted)
      return target;
    names.push_back(target.name);
  }
  throw InputError(unknownWord("target", name, names), "target");
}

} // namespace xetune
