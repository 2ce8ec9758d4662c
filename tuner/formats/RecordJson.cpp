#include "tuner/formats/RecordJson.h"

#include "db/storage/Hardware.h"
#include "space/Family.h"
#include "space/Ranges.h"
#include "space/Sources.h"
#include "space/Text.h"
#include "tuner/formats/CodeJson.h"
#include "tuner/formats/Format.h"
#include "tuner/formats/Timestamp.h"

namespace xetune {

/// In the order of `Record`'s alternatives.
static const Strings kKinds = {"trial",      "comparison", "history",
                               "acceptance", "suggestion", "dispatch",
                               "pending",    "name"};

static Json with(Json base, const Json &more) {
  base.update(more);
  return base;
}

static Json keysOf(const Trial &trial) {
  Json keys = trial;
  if (trial.code)
    keys["code"] = *trial.code;
  return keys;
}

static Json keysOf(const Pending &pending) {
  return with(pending.series,
              {{"label", pending.label}, {"recorded", pending.recorded}});
}

static Json keysOf(const Comparison &comparison) {
  return with(comparison.series, {{"entrants", comparison.entrants},
                                  {"tools", comparison.tools},
                                  {"recorded", comparison.recorded}});
}

static Json keysOf(const HistoryEntry &entry) {
  return with(entry.trial, {{"label", entry.label}});
}

static Json keysOf(const Acceptance &acceptance) {
  return with(acceptance.series,
              {{"config", acceptance.config}, {"label", acceptance.label}});
}

static Json keysOf(const Suggestion &suggestion) {
  return {{"problem", suggestion.problem},
          {"target", suggestion.target},
          {"config", suggestion.config}};
}

static Json keysOf(const Naming &naming) {
  return {{"problem", naming.problem}, {"name", naming.name}};
}

static Json keysOf(const Dispatch &dispatch) {
  return with(dispatch.series, {{"dispatch", dispatch.table},
                                {"times_us", dispatch.timesUs},
                                {"verification", dispatch.verification},
                                {"tools", dispatch.tools},
                                {"recorded", dispatch.recorded}});
}

Json toJson(const Record &record) {
  Json out = std::visit([](const auto &held) { return keysOf(held); }, record);
  out["record"] = kKinds[record.index()];
  return out;
}

/// The library's own message would name the type, but not the key.
static void checkTypes(const Json &in) {
  using Type = Json::value_t;
  static const std::vector<std::pair<Type, Strings>> types = {
      {Type::object, {"problem", "config", "tools", "binary", "code"}},
      {Type::array, {"samples_us", "entrants", "dispatch", "times_us"}},
      {Type::string,
       {"record", "target", "device", "device_kind", "device_id", "cache",
        "compiler", "source", "status", "reason", "verification", "binary_hash",
        "recorded", "label"}}};
  for (const auto &[type, keys] : types)
    for (const std::string &key : keys)
      if (auto found = in.find(key); found != in.end() && found->type() != type)
        throw InputError(cat("'", key, "' must be a JSON ",
                             Json(type).type_name(), ", not ",
                             found->type_name()));
}

static const Json &need(const Json &in, const std::string &key) {
  if (auto found = in.find(key);
      found != in.end() &&
      !(found->is_string() && found->get_ref<const std::string &>().empty()))
    return *found;
  bool hasFlag = key == "problem" || key == "target" || key == "device";
  throw InputError(cat("'", key, "' is missing; add it",
                       hasFlag ? ", or give --" + key : ""));
}

/// JSON has one type of number, and many programs write 1024 as 1024.0.
static void narrowWholeNumbers(Json &value) {
  if (value.is_structured()) {
    for (Json &item : value)
      narrowWholeNumbers(item);
  } else if (value.is_number_float()) {
    double number = value;
    if (number == std::floor(number) && std::abs(number) <= 0x1p53)
      value = int64_t(number);
  }
}

static void checkProblemValue(const std::string &key, const Json &value) {
  if (value.is_null())
    throw InputError(
        cat("the problem's '", key,
            "' must be a number, a name, a flag or a list, not null"));
  if (value.is_structured())
    for (const Json &item : value)
      checkProblemValue(key, item);
}

const CheckedProblem &RecordParser::check(Json problem) {
  constexpr size_t kMaxChecked = 64;
  need(problem, "kernel");
  narrowWholeNumbers(problem);
  for (const auto &item : problem.items())
    checkProblemValue(item.key(), item.value());
  auto written = problem.get<Problem>();
  if (auto found = checked.find(written); found != checked.end())
    return found->second;

  CheckedProblem result{.problem = canonical(written)};
  // The record may be of a compiler whose syntax MLIR 22 cannot read.
  auto kernel = bindUnread(result.problem);
  for (const Knob &knob : kernel->knobs)
    result.knobs.push_back(knob.name);
  if (checked.size() == kMaxChecked)
    checked.clear();
  return checked[std::move(written)] = std::move(result);
}

static std::string targetOf(const Json &in) {
  return lowercase(need(in, "target").get<std::string>());
}

static Series seriesOf(const Json &in, const Problem &problem) {
  need(in, "device");
  Series series{.problem = problem,
                .target = targetOf(in),
                .device = in.get<DeviceId>(),
                .cache = parseCacheMode(in.value("cache", "cold")),
                .compiler = in.value("compiler", kBuiltInCompiler)};
  const DeviceId &device = series.device;
  if (std::string source = in.value("source", device.source());
      lowercase(source) != device.source() &&
      lowercase(source) != lowercase(sourceOf(device)))
    throw InputError(cat("a result of device '", device.name, "' is ",
                         sourceOf(device), ", not '", source,
                         "'; an estimate has the device 'model'"));
  return series;
}

/// An illegal config is kept: rules change, and lookup applies today's.
static Config configOf(const Json &in, const CheckedProblem &checked) {
  const Json &knobs = need(in, "config");
  if (!knobs.is_object() || knobs.empty())
    throw InputError("the config names no knob");
  Config config;
  for (const auto &[name, value] : knobs.get_ref<const Json::object_t &>()) {
    if (std::ranges::find(checked.knobs, name) == checked.knobs.end())
      throw InputError(
          unknownName(checked.problem.kernel + " knob", name, checked.knobs));
    double number = value.is_number() ? value.get<double>() : NAN;
    if (number != std::floor(number) || std::abs(number) > INT32_MAX)
      throw InputError(cat("knob '", name,
                           "' must be a whole number of 32 bits, not ",
                           dump(value).substr(0, 64)));
    config.emplace_hint(config.end(), name, int64_t(number));
  }
  return config;
}

static std::vector<double> samplesOf(const Json &in) {
  std::vector<double> samples;
  if (!in.contains("samples_us"))
    return samples;
  for (const Json &sample : in["samples_us"]) {
    if (!sample.is_number() || sample < 0)
      throw InputError("each sample must be a number, and not negative");
    samples.push_back(sample);
  }
  return samples;
}

static double timeOf(const Json &in, const std::vector<double> &samples) {
  if (!in.contains("time_us") && samples.empty())
    throw InputError("a result that passed needs 'time_us' or 'samples_us'");
  if (in.contains("time_us") && !in["time_us"].is_number())
    throw InputError("'time_us' must be a number");
  double time =
      in.contains("time_us") ? in["time_us"].get<double>() : median(samples);
  if (time <= 0)
    throw InputError("a time must be above 0; for a failure, give a 'status'");
  return time;
}

static Trial trialOf(const Json &in, const CheckedProblem &checked) {
  Trial trial{.series = seriesOf(in, checked.problem),
              .config = configOf(in, checked)};
  trial.status = parseStatus(in.value("status", "ok"));
  trial.reason = in.value("reason", "");
  trial.samplesUs = samplesOf(in);
  if (trial.status == Status::Ok || in.contains("time_us"))
    trial.timeUs = timeOf(in, trial.samplesUs);
  trial.verification = in.value("verification", "");
  trial.binaryHash = in.value("binary_hash", "");
  if (in.contains("binary"))
    trial.binary = in["binary"].get<BinaryInfo>();
  trial.tools = in.value("tools", Tools());
  trial.recorded = canonicalTime(need(in, "recorded"));
  if (in.contains("timeout_s"))
    trial.timeoutSeconds = in["timeout_s"].get<double>();
  if (in.contains("code"))
    trial.code = in["code"].get<Code>();
  return trial;
}

static Comparison comparisonOf(const Json &in, const CheckedProblem &checked) {
  Comparison comparison{.series = seriesOf(in, checked.problem),
                        .tools = in.value("tools", Tools()),
                        .recorded = canonicalTime(need(in, "recorded"))};
  for (const Json &entrant : need(in, "entrants")) {
    checkTypes(entrant);
    std::vector<double> samples = samplesOf(entrant);
    comparison.entrants.push_back({.config = configOf(entrant, checked),
                                   .timeUs = timeOf(entrant, samples),
                                   .samplesUs = samples});
  }
  if (comparison.entrants.empty())
    throw InputError("a comparison needs at least one entrant");
  return comparison;
}

static Dispatch dispatchOf(const Json &in, const CheckedProblem &checked) {
  const Problem &problem = checked.problem;
  if (!problem.isRange())
    throw InputError("a dispatch table needs a problem with a range");
  Dispatch dispatch{.series = seriesOf(in, problem),
                    .timesUs = need(in, "times_us"),
                    .verification = need(in, "verification"),
                    .tools = in.value("tools", Tools()),
                    .recorded = canonicalTime(need(in, "recorded"))};
  const Range &range = problem.ranges.at(dispatchSize(problem));
  int64_t next = range.low;
  bool isWhole = true;
  for (const Json &each : need(in, "dispatch")) {
    const DispatchEntry &entry = dispatch.table.emplace_back(
        DispatchEntry{.from = need(each, "from"),
                      .to = need(each, "to"),
                      .config = configOf(each, checked)});
    isWhole = isWhole && entry.from == next && entry.from <= entry.to &&
              entry.to <= range.high;
    next = isWhole ? entry.to + 1 : next;
  }
  if (!isWhole || next != range.high + 1)
    throw InputError(cat("the table must cover ", toString(range),
                         " in order, each size once"));
  for (auto [size, time] : dispatch.timesUs)
    if (size < range.low || size > range.high || !(time > 0))
      throw InputError(
          "'times_us' must pair sizes of the range with times above 0");
  if (!dispatch.timesUs.contains(range.high))
    throw InputError("'times_us' needs the time at the top of the range");
  return dispatch;
}

static std::string recordKind(const Json &in) {
  if (in.contains("record"))
    return in["record"];
  if (in.contains("label"))
    return "history";
  bool hasResult = in.contains("time_us") || !samplesOf(in).empty() ||
                   parseStatus(in.value("status", "ok")) != Status::Ok;
  return hasResult ? "trial" : "suggestion";
}

Record RecordParser::parse(Json in) {
  if (!in.is_object())
    throw InputError(cat("expected a JSON object, not ", in.type_name()));
  std::erase_if(in.get_ref<Json::object_t &>(),
                [](const auto &item) { return item.second.is_null(); });
  // The kind that goes with --device says nothing of a device that is named.
  bool namesDevice = in.contains("device");
  for (const auto &item : defaults.items())
    if (item.key() != "device_kind" || !namesDevice ||
        in["device"] == defaults.value("device", ""))
      in.emplace(item.key(), item.value());
  checkTypes(in);

  std::string kind = recordKind(in);
  if (!std::ranges::count(kKinds, kind))
    throw InputError(unknownName("record", kind, kKinds));
  need(in, "problem");
  const CheckedProblem &problem = check(std::move(in["problem"]));
  if (kind == "trial")
    return trialOf(in, problem);
  if (kind == "dispatch")
    return dispatchOf(in, problem);
  if (kind == "comparison")
    return comparisonOf(in, problem);
  if (kind == "history")
    return HistoryEntry{.trial = trialOf(in, problem),
                        .label = need(in, "label")};
  if (kind == "pending")
    return Pending{.series = seriesOf(in, problem.problem),
                   .label = need(in, "label"),
                   .recorded = canonicalTime(need(in, "recorded"))};
  if (kind == "name") {
    // Other records may have this key, with any value.
    if (!need(in, "name").is_string())
      throw InputError("'name' must be a JSON string");
    return Naming{.problem = unpinned(problem.problem), .name = in["name"]};
  }
  if (kind == "acceptance")
    return Acceptance{.series = seriesOf(in, problem.problem),
                      .config = configOf(in, problem),
                      .label = need(in, "label")};
  // A time must name its own target.
  in.emplace("target", kDefaultTarget);
  return Suggestion{.problem = problem.problem,
                    .target = targetOf(in),
                    .config = configOf(in, problem)};
}

} // namespace xetune
