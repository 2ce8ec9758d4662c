// What the page of a range shows, apart from the sizes that were timed.
#pragma once

#include "db/encoding/Json.h"
#include "db/storage/Database.h"

namespace xetune {

/// The table, its kernels, and the times that are predicted at other sizes than
/// those of `timesUs`. A dispatch that was never `recorded` stands for a range
/// with no table: it has an entry for each timed size, and gets no predictions.
Json rangeData(const Dispatch &dispatch,
               const std::unique_ptr<Database> &database);

} // namespace xetune
