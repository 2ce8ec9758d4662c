// The values in a table's cells, and the numbers that people type. What could
// be misread throws `InputError`.
#pragma once

#include "db/encoding/Json.h"
#include "db/encoding/Thousands.h"
#include "space/Family.h"

namespace xetune {

/// The family of a row that names none.
constexpr const char *kDefaultKernel = "matmul";

/// Without spaces, tabs and non-breaking spaces at the ends.
std::string_view trim(std::string_view text);
/// The parts that are not empty.
Strings split(std::string_view text, std::string_view delimiters);
std::string replaceAll(std::string text, std::string_view from,
                       std::string_view to);

/// The finite number that is the whole of `text`, if it is one.
std::optional<double> parseNumber(std::string_view text);

int64_t wholeNumberCell(const std::string &heading, const std::string &cell);

/// Whether some family has this key.
bool isProblemKey(const std::string &name);

Json parseJsonCell(const std::string &cell);

/// The value of a problem's key, in the problem's JSON form.
Json problemCell(const Key &key, const std::string &cell);

/// Whether a column describes the row's place in a model, which is no part of a
/// problem.
bool isNameColumn(const std::string &key);

/// The microseconds in a unit such as "ms", if it is a unit of time.
std::optional<double> microsecondsPer(const std::string &unit);

} // namespace xetune
