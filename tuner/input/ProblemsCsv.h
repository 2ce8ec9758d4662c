// A run file's `problems_csv`: a table with one problem in each row.
#pragma once

#include "db/encoding/Yaml.h"
#include "tuner/formats/InputFile.h"

#include <filesystem>

namespace xetune {

/// Each row as `readJobs` takes a problem. `value` is a path from `folder`, a
/// map with `file`, `ignore` and keys for every row, or a list of those.
std::vector<Yaml> loadProblemsCsv(const Yaml &value,
                                  const std::filesystem::path &folder);

/// The same for a table that is open, and one such path or map.
std::vector<Yaml> problemRows(InputFile &file, const Yaml &value);

} // namespace xetune
