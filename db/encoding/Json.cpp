#include "db/encoding/Json.h"

#include "space/Ranges.h"
#include "space/Text.h"

namespace xetune {

std::string dump(const Json &json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// Each enumeration's names, in its order.
constexpr std::array kStatuses = {"ok",         "compile_error", "wrong_result",
                                  "crash",      "timeout",       "killed",
                                  "passed_over"};
constexpr std::array kCacheModes = {"cold", "warm"};
/// Databases spell `Other` as "opencl", whatever the API.
constexpr std::array kDeviceKinds = {"gpu", "model", "cpu", "opencl"};

static size_t indexOf(const char *key, const std::string &name,
                      const auto &names) {
  auto found = std::find(names.begin(), names.end(), lowercase(name));
  if (found == names.end())
    throw InputError(unknownName(key, name, {names.begin(), names.end()}), key);
  return found - names.begin();
}

std::string toString(Status status) { return kStatuses[size_t(status)]; }
std::string toString(CacheMode mode) { return kCacheModes[size_t(mode)]; }
std::string toString(DeviceId::Kind kind) { return kDeviceKinds[kind]; }

Status parseStatus(const std::string &name) {
  return Status(indexOf("status", name, kStatuses));
}
CacheMode parseCacheMode(const std::string &name) {
  return CacheMode(indexOf("cache", name, kCacheModes));
}
DeviceId::Kind parseDeviceKind(const std::string &name) {
  return DeviceId::Kind(indexOf("device_kind", name, kDeviceKinds));
}

void to_json(Json &out, const Problem &problem) {
  out = {{"kernel", problem.kernel}};
  Problem::Keys written;
  if (!problem.ranges.empty())
    written = writtenKeys(problem);
  for (const auto &[key, value] : written.empty() ? problem.keys : written) {
    Json *place = &out;
    size_t begin = 0;
    for (size_t dot = 0; (dot = key.find('.', begin)) != key.npos;
         begin = dot + 1)
      place = &(*place)[key.substr(begin, dot - begin)];
    (*place)[key.substr(begin)] =
        std::visit([](const auto &held) { return Json(held); }, value);
  }
  // Beside a range, the other sizes of a list are still numbers.
  for (const auto &[name, range] : problem.ranges)
    if (range.index)
      for (size_t i = 0; const Extent &extent : problem.extents(range.key))
        if (Json &item = out[range.key][i++]; extent.isFixed())
          item = extent.value;
}

/// Refuses a fraction, which the JSON library would cut down to a whole number.
template <typename List>
static List wholeNumbers(const std::string &key, const Json &list) {
  for (const Json &item : list.flatten())
    if (item.is_number_float())
      throw InputError(cat("'", key, "' must hold whole numbers"), key);
  return list.get<List>();
}

static Value valueOf(const std::string &key, const Json &value) {
  if (value.is_boolean())
    return value.get<bool>();
  if (value.is_number_integer())
    return value.get<int64_t>();
  if (value.is_number())
    return value.get<double>();
  if (!value.is_array())
    return value.get<std::string>();
  if (value.empty() || std::ranges::any_of(value, [](const Json &item) {
        return item.is_string();
      })) {
    Strings texts;
    for (const Json &item : value)
      texts.push_back(item.is_number() ? dump(item) : item.get<std::string>());
    return texts;
  }
  if (value[0].is_array())
    return wholeNumbers<Shapes>(key, value);
  return wholeNumbers<Shape>(key, value);
}

static void addKeys(const Json &in, const std::string &prefix,
                    Problem &problem) {
  constexpr int kMaxNesting = 2;
  for (const auto &item : in.items()) {
    std::string key = prefix + item.key();
    if (item.value().is_object() && std::ranges::count(key, '.') < kMaxNesting)
      addKeys(item.value(), key + ".", problem);
    else if (key != "kernel")
      problem.keys[key] = valueOf(key, item.value());
  }
}

void from_json(const Json &in, Problem &problem) {
  problem = {in.at("kernel")};
  addKeys(in, "", problem);
  problem = readRanges(std::move(problem));
}

void to_json(Json &out, const DispatchEntry &entry) {
  out = {{"from", entry.from}, {"to", entry.to}, {"config", entry.config}};
}

void from_json(const Json &in, DispatchEntry &entry) {
  entry = {.from = in.at("from"), .to = in.at("to"), .config = in.at("config")};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoopMix, dpas, loads, prefetches, stores,
                                   spills, arithmetic)

static void to_json(Json &out, const Counts &counts) {
  for (const CountField &field : kCountFields)
    out[field.name] = counts.*field.member;
}

/// The limit keeps sums of an imported record's counts from overflowing.
static void from_json(const Json &in, Counts &counts) {
  for (const CountField &field : kCountFields)
    counts.*field.member = std::clamp(in.value(field.name, int64_t{0}),
                                      int64_t{0}, int64_t{1} << 53);
}

void to_json(Json &out, const BinaryInfo &info) {
  out = {{"spill_bytes", info.spillBytes},
         {"private_bytes", info.privateBytes},
         {"registers", info.registers}};
  if (info.loop)
    out["loop"] = *info.loop;
  if (!info.counts.empty())
    out["counts"] = info.counts;
  if (info.isRewritten)
    out["rewritten"] = true;
  if (info.level)
    out["level"] = toString(*info.level);
}

void from_json(const Json &in, BinaryInfo &info) {
  info = {.spillBytes = in.at("spill_bytes"),
          .privateBytes = in.at("private_bytes"),
          .registers = in.at("registers"),
          .counts = in.value("counts", std::vector<Counts>()),
          .isRewritten = in.value("rewritten", false)};
  if (in.contains("loop"))
    info.loop = in["loop"].get<LoopMix>();
  for (size_t i = 0; i < kLevelNames.size(); ++i)
    if (in.value("level", "") == kLevelNames[i])
      info.level = KernelLevel(i);
}

void to_json(Json &out, const DeviceId &device) {
  out = {{"device", device.name},
         {"device_kind", toString(device.kind)},
         {"device_id", device.identity}};
}

void from_json(const Json &in, DeviceId &device) {
  // xetune's own devices. Any other name is free text.
  static const std::map<std::string, DeviceId::Kind> builtIn = {
      {"cpu", DeviceId::Cpu},
      {"model", DeviceId::Model},
      {"sim", DeviceId::Model}};
  std::string name = in.at("device");
  auto own = builtIn.find(lowercase(name));
  bool isOwn = own != builtIn.end();
  // Unless a line says that its device is the target GPU, it is not taken to
  // be.
  DeviceId::Kind usual = isOwn ? own->second : DeviceId::Other;
  device = {parseDeviceKind(in.value("device_kind", toString(usual))),
            isOwn ? own->first : name, in.value("device_id", "")};
  if (device.kind != usual && (isOwn || !device.isTarget()))
    throw InputError(cat("device '", device.name, "' cannot have device_kind '",
                         toString(device.kind), "'; correct one of them"));
}

void to_json(Json &out, const Series &series) {
  out = series.device;
  out["problem"] = series.problem;
  out["target"] = series.target;
  out["cache"] = toString(series.cache);
  out["compiler"] = series.compiler;
}

void from_json(const Json &in, Series &series) {
  series = {.problem = in.at("problem"),
            .target = in.at("target"),
            .device = in.get<DeviceId>(),
            .cache = parseCacheMode(in.value("cache", "cold")),
            .compiler = in.value("compiler", kBuiltInCompiler)};
}

void to_json(Json &out, const Trial &trial) {
  out = trial.series;
  // An initializer list would copy each value twice.
  out["source"] = trial.series.device.source();
  out["config"] = trial.config;
  out["status"] = toString(trial.status);
  out["reason"] = trial.reason;
  out["time_us"] = trial.timeUs;
  out["samples_us"] = trial.samplesUs;
  out["verification"] = trial.verification;
  out["binary_hash"] = trial.binaryHash;
  out["binary"] = trial.binary;
  out["tools"] = trial.tools;
  out["recorded"] = trial.recorded;
  if (trial.timeoutSeconds)
    out["timeout_s"] = *trial.timeoutSeconds;
}

void to_json(Json &out, const Comparison::Entrant &entrant) {
  out = {{"config", entrant.config},
         {"time_us", entrant.timeUs},
         {"samples_us", entrant.samplesUs}};
}

void from_json(const Json &in, Comparison::Entrant &entrant) {
  entrant = {in.at("config"), in.at("time_us"), in.at("samples_us")};
}

} // namespace xetune
