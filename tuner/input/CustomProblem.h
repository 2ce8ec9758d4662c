// Reads the keys of a custom problem, and the files that they name.
#pragma once

#include "db/encoding/Yaml.h"
#include "space/Sources.h"

namespace xetune {

/// Adds `entry` under `key`, which is of kind `Key::Free` or nested in such a
/// key, with all that is nested in the entry.
void readCustomKey(const Yaml &entry, const std::string &key, Problem &problem);

/// Puts the files' contents and their hash in place of their paths.
void readCustomFiles(const Yaml &spec, Problem &problem);

/// The canonical problem, once its source has been read without fault.
Problem checkedCustom(const Yaml &spec, const Problem &problem,
                      Sources sources);

} // namespace xetune
