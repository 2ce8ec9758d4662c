// The problems of a run file, and the narrowing of their knobs.
#pragma once

#include "tuner/input/RunFile.h"
#include "tuner/input/Yaml.h"

namespace xetune {

/// A problem that is named twice is tuned once, with both its weights.
std::vector<Job> readJobs(const Yaml &list, const std::optional<Yaml> &space);

Words readWords(const Yaml &list);
Shape readNumbers(const Yaml &list);

/// Narrows a job further, checking the knobs' names against its family.
void narrow(Job &job, const Yaml &space);

} // namespace xetune
