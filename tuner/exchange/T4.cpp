// The Open Autotuning Results Schema ("T4"), which Kernel Tuner and KTT write.
// It has no place for the problem or the device, but allows further keys, so
// ours go under "xetune" in each result.
#include "space/Text.h"
#include "tuner/exchange/Exchange.h"
#include "tuner/exchange/RecordJson.h"

#include <set>

namespace xetune {

constexpr double kUsPerMs = 1000;

/// T4's word for each `Status`, in order.
static const Words kInvalidities = {"correct", "compile", "correctness",
                                    "runtime", "timeout"};

static Json resultOf(const Trial &trial) {
  const char *objective =
      trial.series.device.kind == DeviceId::Model ? "estimated_time" : "time";
  Json measurements = Json::array();
  if (trial.timeUs)
    measurements.push_back({{"name", objective},
                            {"value", *trial.timeUs / kUsPerMs},
                            {"unit", "ms"}});
  Json runtimes = Json::array();
  for (double sample : trial.samplesUs)
    runtimes.push_back(sample / kUsPerMs);
  Json ours = trial;
  for (const char *key :
       {"config", "status", "time_us", "samples_us", "recorded"})
    ours.erase(key);
  bool isCorrect = trial.status == Status::Ok && !trial.verification.empty();
  return {{"timestamp", trial.recorded},
          {"configuration", trial.config},
          {"times", {{"runtimes", runtimes}}},
          {"invalidity", kInvalidities[size_t(trial.status)]},
          {"correctness", isCorrect ? 1 : 0},
          {"measurements", measurements},
          {"objectives", Json::array({objective})},
          {"xetune", ours}};
}

static void writeT4(const RecordSource &records, const Sink &out) {
  out.write(R"({"schema_version":"1.0.0","results":[)");
  std::set<Series> series;
  records([&](const Record &record) {
    if (const auto *trial = std::get_if<Trial>(&record)) {
      out.write(cat(series.empty() ? "\n" : ",\n", dump(resultOf(*trial))));
      series.insert(trial->series);
    }
  });
  out.write("\n]}\n");
  if (series.size() > 1)
    out.warn(
        cat("other tools read a T4 file as one search space, and this one "
            "has ",
            series.size(),
            "; choose one with --problem, --target, --device and --cache"));
}

static double microsecondsPer(const std::string &unit) {
  // Kernel Tuner's published files spell "miliseconds" so.
  static const std::map<std::string, double> units = {
      {"s", 1e6},           {"seconds", 1e6},
      {"ms", 1e3},          {"milliseconds", 1e3},
      {"miliseconds", 1e3}, {"us", 1},
      {"microseconds", 1},  {"ns", 1e-3},
      {"nanoseconds", 1e-3}};
  auto found = units.find(lowercase(unit));
  if (found == units.end())
    throw InputError(unknownWord("time unit", unit, {"s", "ms", "us", "ns"}));
  return found->second;
}

/// Adds the time and the samples. Samples have the unit of the time.
static void addTimes(Json &record, const Json &result, std::string unit) {
  for (const Json &measurement : result.value("measurements", Json::array())) {
    std::string name = measurement.value("name", "");
    if (name != "time" && name != "estimated_time")
      continue;
    if (std::string own = measurement.value("unit", ""); !own.empty())
      unit = own;
    record["time_us"] =
        measurement.at("value").get<double>() * microsecondsPer(unit);
    record["source"] = name == "time" ? "measured" : "estimated";
  }
  for (const Json &runtime :
       result.value("/times/runtimes"_json_pointer, Json::array()))
    record["samples_us"].push_back(runtime.get<double>() *
                                   microsecondsPer(unit));
}

static Json recordOf(const Json &result, const std::string &unit) {
  Json record = result.value("xetune", Json::object());
  record["config"] = result.at("configuration");
  // An undated result is older than any other.
  record["recorded"] = result.value("timestamp", "1970-01-01");

  std::string invalidity = result.at("invalidity");
  auto found = std::ranges::find(kInvalidities, invalidity);
  if (found == kInvalidities.end())
    throw InputError(unknownWord("invalidity", invalidity, kInvalidities));
  auto status = Status(found - kInvalidities.begin());
  record["status"] = toString(status);
  if (status != Status::Ok)
    return record;
  addTimes(record, result, unit);
  if (result.value("correctness", Json()) == 1)
    record.emplace("verification", "as reported in a T4 file");
  return record;
}

static std::vector<Record> readT4(const ImportFile &file) {
  std::vector<Record> records;
  forEachItem(file, "results", [&](const Json &result, const Json &whole) {
    // Such a config was never tried.
    if (result.at("invalidity") == "constraints")
      return;
    std::string unit = whole.value("/metadata/timeunit"_json_pointer, "ms");
    records.push_back(recordFrom(recordOf(result, unit), file.defaults));
  });
  return records;
}

Format t4Format() { return {"t4", writeT4, readT4}; }

} // namespace xetune
