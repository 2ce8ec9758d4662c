#pragma once

#include "db/storage/Sqlite.h"

namespace xetune {

/// The format that this release writes.
int64_t currentFormat();

/// The file's format, or 0 if it is still empty. Refuses, untouched, another
/// program's database and a newer format.
int64_t formatOf(Connection &connection);

/// A reader leaves an older file as it is, without the tables of later formats.
bool hasTable(Connection &connection, std::string_view name);

/// Brings the file to `currentFormat()`, in one transaction.
void migrate(Connection &connection);

/// Makes a connection see the series of an older format as it would after a
/// migration, without changing the file. Returns `formatOf`.
int64_t readAsCurrent(Connection &connection);

} // namespace xetune
