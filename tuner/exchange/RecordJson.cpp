#include "tuner/exchange/RecordJson.h"

#include "measure/Statistics.h"
#include "space/Family.h"
#include "space/Text.h"
#include "tuner/exchange/Exchange.h"
#include "tuner/exchange/IsoTime.h"

#include <sstream>

namespace xetune {

/// In the order of `Record`'s alternatives.
static const Words kKinds = {"trial", "comparison", "history", "acceptance",
                             "suggestion"};

static Json with(Json base, const Json &more) {
  base.update(more);
  return base;
}

static Json keysOf(const Trial &trial) { return trial; }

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

Json toJson(const Record &record) {
  Json out = std::visit([](const auto &held) { return keysOf(held); }, record);
  out["record"] = kKinds[record.index()];
  return out;
}

/// The library's own message would name the type, but not the key.
static void checkTypes(const Json &in) {
  using Type = Json::value_t;
  static const std::vector<std::pair<Type, Words>> types = {
      {Type::object, {"problem", "config", "tools", "binary"}},
      {Type::array, {"samples_us", "entrants"}},
      {Type::string,
       {"record", "target", "device", "device_kind", "device_id", "cache",
        "source", "status", "reason", "verification", "binary_hash", "recorded",
        "label"}}};
  for (const auto &[type, keys] : types)
    for (const std::string &key : keys)
      if (in.contains(key) && in[key].type() != type)
        throw InputError(cat("'", key, "' must be a JSON ",
                             Json(type).type_name(), ", not ",
                             in[key].type_name()));
}

static const Json &need(const Json &in, const std::string &key) {
  if (in.contains(key) && in[key] != Json(""))
    return in[key];
  bool hasFlag = key == "problem" || key == "target" || key == "device";
  throw InputError(cat("'", key, "' is missing; add it",
                       hasFlag ? ", or give --" + key : ""));
}

static Problem problemOf(const Json &in) {
  const Json &problem = need(in, "problem");
  need(problem, "kernel");
  for (const auto &item : problem.items())
    if (item.value().is_number_float() || item.value().is_null())
      throw InputError(cat("the problem's '", item.key(),
                           "' must be a whole number, a name, a flag or a "
                           "list, not ",
                           item.value().type_name()));
  return canonical(problem.get<Problem>());
}

static std::string targetOf(const Json &in) {
  return lowercase(need(in, "target").get<std::string>());
}

static Series seriesOf(const Json &in) {
  need(in, "device");
  Series series{problemOf(in), targetOf(in), in.get<DeviceId>(),
                parseCacheMode(in.value("cache", "cold"))};
  const DeviceId &device = series.device;
  if ((device.name == "cpu") != (device.kind == DeviceId::Cpu) ||
      (device.name == "model") != (device.kind == DeviceId::Model))
    throw InputError(cat("device '", device.name, "' cannot have device_kind '",
                         toString(device.kind), "'; correct one of them"));
  if (std::string source = in.value("source", device.source());
      source != device.source())
    throw InputError(cat("a result of device '", device.name, "' is ",
                         device.source(), ", not '", source,
                         "'; an estimate has the device 'model'"));
  return series;
}

/// An illegal config is kept: rules change, and lookup applies today's.
static Config configOf(const Json &in, const Problem &problem) {
  const Json &knobs = need(in, "config");
  if (!knobs.is_object() || knobs.empty())
    throw InputError("the config names no knob");
  for (const auto &knob : knobs.items())
    if (!knob.value().is_number_integer() ||
        std::abs(knob.value().get<double>()) > INT32_MAX)
      throw InputError(
          cat("knob '", knob.key(), "' must be a whole number of 32 bits"));
  auto kernel = bindKernel(problem, builtInTargets().front());
  return kernel->toConfig(kernel->toPoint(knobs.get<Config>()));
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

static Trial trialOf(const Json &in) {
  Trial trial{seriesOf(in)};
  trial.config = configOf(in, trial.series.problem);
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
  return trial;
}

static Comparison comparisonOf(const Json &in) {
  Comparison comparison{.series = seriesOf(in),
                        .tools = in.value("tools", Tools()),
                        .recorded = canonicalTime(need(in, "recorded"))};
  for (const Json &entrant : need(in, "entrants")) {
    checkTypes(entrant);
    std::vector<double> samples = samplesOf(entrant);
    comparison.entrants.push_back({configOf(entrant, comparison.series.problem),
                                   timeOf(entrant, samples), samples});
  }
  if (comparison.entrants.empty())
    throw InputError("a comparison needs at least one entrant");
  return comparison;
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

Record recordFrom(Json in, const Json &defaults) {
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
  if (kind == "trial")
    return trialOf(in);
  if (kind == "comparison")
    return comparisonOf(in);
  if (kind == "history")
    return HistoryEntry{trialOf(in), need(in, "label")};
  Problem problem = problemOf(in);
  if (kind == "acceptance")
    return Acceptance{seriesOf(in), configOf(in, problem), need(in, "label")};
  in.emplace("target", kDefaultTarget);
  if (kind == "suggestion")
    return Suggestion{problem, targetOf(in), configOf(in, problem)};
  throw InputError(unknownWord("record", kind, kKinds));
}

static void writeJsonLines(const RecordSource &records, const Sink &out) {
  records(
      [&](const Record &record) { out.write(dump(toJson(record)) + "\n"); });
}

static std::vector<Record> readJsonLines(const ImportFile &file) {
  std::vector<Record> records;
  std::istringstream stream(file.text);
  std::string text;
  for (size_t line = 1; std::getline(stream, text); ++line)
    if (text.find_first_not_of(" \t\r") != std::string::npos)
      atLine(file, line, [&] {
        records.push_back(recordFrom(Json::parse(text), file.defaults));
      });
  return records;
}

Format jsonLinesFormat() { return {"jsonl", writeJsonLines, readJsonLines}; }

} // namespace xetune
