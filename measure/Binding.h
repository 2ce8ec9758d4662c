// Gives a launch its arguments, for the devices that run kernels on the host.
#pragma once

#include "measure/Buffer.h"
#include "measure/emulator/Memory.h"

namespace xetune {

struct Binding {
  std::vector<Region> regions;
  /// A pointer or a scalar's bytes for each argument.
  std::vector<uint64_t> arguments;
};

Binding bindArguments(const Signature &signature, const Launch &launch,
                      Buffers &buffers, Buffers &scratch);

} // namespace xetune
