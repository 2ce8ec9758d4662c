#include "db/storage/Columns.h"

#include <charconv>

namespace xetune {

static bool take(std::string_view &text, char expected) {
  bool found = text.starts_with(expected);
  text.remove_prefix(found);
  return found;
}

static bool takeNumber(std::string_view &text, auto &number) {
  auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  text.remove_prefix(end - text.begin());
  return error == std::errc();
}

/// Only a key without escapes, and the colon after it.
static bool takeKey(std::string_view &text, std::string_view &key) {
  if (!take(text, '"'))
    return false;
  key = {text.begin(), std::ranges::find_if(
                           text, [](char c) { return c == '"' || c == '\\'; })};
  text.remove_prefix(key.size());
  return take(text, '"') && take(text, ':');
}

std::optional<Config> parseFlatConfig(std::string_view text) {
  Config config;
  std::string_view knob;
  for (char before = '{'; take(text, before); before = ',')
    if (!takeKey(text, knob) ||
        !takeNumber(text, config.emplace_hint(config.end(), knob, 0)->second))
      return std::nullopt;
  if (config.empty() || text != "}")
    return std::nullopt;
  return config;
}

template <>
Config parsed(const Rows &row, int column) {
  if (std::optional<Config> config = parseFlatConfig(row.text(column)))
    return std::move(*config);
  return parsed<std::optional<Config>>(row, column).value_or(Config());
}

std::string selectTrials(std::string_view rest, std::string_view extra,
                         std::string_view table) {
  return cat(
      "SELECT config, status, reason, t.time_us, samples_us, verification,"
      " binary_hash, binary, tools, recorded, timeout_s, ",
      extra, " FROM ", table, " t JOIN toolsets ON toolset = toolsets.id ",
      rest);
}

void takeDeviceName(Tools &tools, DeviceId &device) {
  if (auto name = tools.extract(kDeviceNameTool))
    device.name = name.mapped();
}

Trial readTrial(const Series &series, const Rows &row) {
  auto text = [&](int column) { return std::string(row.text(column)); };
  Trial trial{.series = series,
              .config = parsed<Config>(row, 0),
              .status = parseStatus(text(1)),
              .reason = text(2),
              .timeUs = row.real(3),
              .samplesUs = parsed<std::vector<double>>(row, 4),
              .verification = text(5),
              .binaryHash = text(6),
              .binary = parsed<std::optional<BinaryInfo>>(row, 7),
              .tools = parsed<Tools>(row, 8),
              .recorded = text(9),
              .timeoutSeconds = row.real(10)};
  takeDeviceName(trial.tools, trial.series.device);
  return trial;
}

} // namespace xetune
