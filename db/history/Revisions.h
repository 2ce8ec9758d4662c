// Joins the histories of the revisions of a kernel whose source was edited.
#pragma once

#include "db/history/Tracks.h"

namespace xetune {

class Database;

/// The share of their lines that two texts have in common, from 0 to 1.
double similarity(const std::string &a, const std::string &b);
/// The same, over the source files and the other keys of two problems.
double similarity(const Problem &a, const Problem &b);

/// When the first trial of a problem was recorded, on any device.
std::optional<std::string> firstTuned(Database &database,
                                      const Problem &problem);

/// The tracks of one series.
using Revision = std::vector<Track>;

/// Takes revisions with one `identityOf`, target, device and cache mode, and
/// gives one track for each config of each kernel among them.
///
/// There is one kernel, unless two revisions were timed under one label when
/// both had been tuned. `bench` times only one revision of a kernel, so those
/// two merely share a file name.
std::vector<Track> joinRevisions(std::vector<Revision> revisions,
                                 Database &database);

} // namespace xetune
