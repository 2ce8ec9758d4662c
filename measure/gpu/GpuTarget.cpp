#include "measure/gpu/GpuTarget.h"

#include "space/Text.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>

namespace xetune {

bool describesGpu(const Target &target, const runtime::GpuInfo &gpu) {
  auto hasId = [&](const Target &each) {
    return std::ranges::count(each.pciIds, gpu.pciId) > 0;
  };
  auto isExact = [&](const Target &each) {
    return hasId(each) && each.xeCores == double(gpu.cores);
  };
  // Two products may share an id, and then only their cores tell them apart.
  return isExact(target) ||
         (hasId(target) &&
          std::ranges::none_of(builtInTargets(), [&](const Target &other) {
            return other.name != target.name && isExact(other);
          }));
}

/// Puts the driver's answers in place of all figures, or of the unknown ones.
static TargetFields withDriversFigures(TargetFields fields,
                                       const runtime::GpuInfo &gpu,
                                       bool keepsKnown) {
  // A value that the driver does not know comes out as zero.
  for (auto [key, answer] :
       {std::pair("xe_cores", gpu.cores), std::pair("clock_mhz", gpu.clockMhz),
        std::pair("memory_gb", gpu.memoryBytes >> 30),
        std::pair("l2_mb", gpu.cacheBytes >> 20)})
    if (answer > 0 && (!keepsKnown || fields[key] == kUnknownFigure))
      fields[key] = cat(answer);
  return fields;
}

static std::optional<TargetFields>
builtInFieldsOf(const runtime::GpuInfo &gpu) {
  for (const Target &target : builtInTargets())
    if (describesGpu(target, gpu))
      return builtInTargetFields(target.name);
  return std::nullopt;
}

Target targetOfGpu(const runtime::GpuInfo &gpu) {
  std::optional<TargetFields> own = builtInFieldsOf(gpu);
  return makeTarget(own ? withDriversFigures(*own, gpu, /*keepsKnown=*/true)
                        : guessTarget(gpu));
}

TargetFields guessTarget(const runtime::GpuInfo &gpu) {
  TargetFields fields =
      builtInFieldsOf(gpu).value_or(nearestTargetFields(gpu.ipVersion[0]));
  std::string id = llvm::utohexstr(gpu.pciId, /*LowerCase=*/true, 4);
  fields["name"] = cat("gpu-", id, "-", gpu.cores, "c");
  fields["description"] = gpu.name;
  fields["pci_ids"] = "0x" + id;
  fields["ocloc_device"] = join(gpu.ipVersion, ".");
  fields["guessed"] = "true";
  return withDriversFigures(fields, gpu, /*keepsKnown=*/false);
}

} // namespace xetune
