// Which stored configs to time again.
#pragma once

#include "db/Records.h"

#include <functional>

namespace xetune {

struct StoredWinner {
  Series series;
  Config config;
};

/// For each problem, target and cache mode, the winner to time on the device
/// that `deviceFor` gives for it.
///
/// The model follows what lookup would ship, so a GPU's winner comes before its
/// own. Winners of unrelated devices serve only when there are no others at
/// all.
std::vector<StoredWinner>
winnersFor(const std::vector<StoredWinner> &stored,
           const std::function<DeviceId(const Series &)> &deviceFor);

} // namespace xetune
