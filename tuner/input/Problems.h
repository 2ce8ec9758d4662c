// The problems of a run file, and the narrowing of their knobs.
#pragma once

#include "db/encoding/Yaml.h"
#include "tuner/input/RunFile.h"

#include <span>

namespace xetune {

/// A problem that is named twice is tuned once, with both its weights.
std::vector<Job> readJobs(const Yaml &list, const std::optional<Yaml> &space,
                          Sources sources = Sources::Checked);

Strings readStrings(const Yaml &list);
Shape readNumbers(const Yaml &list);

/// Narrows each job further, by the knobs that it has. A knob that none has is
/// an error.
void narrow(std::span<Job> jobs, const Yaml &space);

} // namespace xetune
