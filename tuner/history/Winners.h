// Which stored configs to time again.
#pragma once

#include "db/lookup/Lookup.h"

#include <functional>

namespace xetune {

struct StoredWinner {
  Series series;
  Config config;
  /// The problem that was tuned, if that of `series` is a later revision of it.
  std::optional<Problem> editedFrom;
  /// Why the kernel's files cannot be read, if they cannot.
  std::string unreadable;
};

/// The series of the range that a pinned one belongs to. Any other is its own.
Series withoutPin(Series series);

/// The config of a series that `lookup` answers with, which passes over those
/// that today's rules refuse. `kernel` is the series' own. If it is null, the
/// rules are not known, and the stored winner stands.
std::optional<Winner> legalWinner(Database &database, const Lookup &lookup,
                                  const Kernel *kernel, const Series &series);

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
