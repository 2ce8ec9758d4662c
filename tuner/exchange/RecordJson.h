// The JSON form of every record. Each other format goes through it, so that all
// that is imported meets the same checks.
#pragma once

#include "db/Json.h"

namespace xetune {

/// The record's own keys, and its kind under `record`.
Json toJson(const Record &record);

/// Checks a record and makes it canonical. Keys that it lacks come from
/// `defaults`. Throws `InputError` or a JSON exception.
Record recordFrom(Json in, const Json &defaults);

} // namespace xetune
