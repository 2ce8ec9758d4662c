// Records from the rows of a query.
#pragma once

#include "db/encoding/Json.h"
#include "db/storage/Sqlite.h"
#include "space/Text.h"

namespace xetune {

template <typename T>
T parsed(std::string_view text) {
  try {
    return Json::parse(text).get<T>();
  } catch (const Json::exception &error) {
    throw InputError(cat("the database has a damaged row: ", error.what()));
  }
}

/// The JSON in a column.
template <typename T>
T parsed(const Rows &row, int column) {
  return parsed<T>(row.text(column));
}

/// Reads a config as `dump` writes it, since a JSON tree would take most of a
/// lookup's time. Other text gives nothing, and is left to the JSON library.
std::optional<Config> parseFlatConfig(std::string_view text);

template <>
Config parsed(const Rows &row, int column);

/// What `read` makes of each row.
auto readAll(Rows rows, const auto &read) {
  std::vector<decltype(read(rows))> all;
  while (rows.next())
    all.push_back(read(rows));
  return all;
}

/// A query for the columns that `readTrial` takes, and then for `extra`. `rest`
/// follows the FROM clause, which calls the table `t`.
std::string selectTrials(std::string_view rest, std::string_view extra = "0",
                         std::string_view table = "trials");
constexpr int kExtraColumn = 11;

/// A GPU's series holds the records of every API. So each of them keeps the
/// name that it gave the device among its stored tools, under this key.
constexpr const char *kDeviceNameTool = "device name";
/// Moves that name, if there is one, from `tools` to `device`.
void takeDeviceName(Tools &tools, DeviceId &device);

Trial readTrial(const Series &series, const Rows &row);

} // namespace xetune
