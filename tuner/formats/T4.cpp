// The Open Autotuning Results Schema ("T4"), which Kernel Tuner and KTT write.
// It has no place for the problem or the device, but allows further keys, so
// ours go under "xetune" in each result.
#include "space/Text.h"
#include "tuner/formats/Cells.h"
#include "tuner/formats/Format.h"
#include "tuner/formats/JsonReader.h"
#include "tuner/formats/RecordJson.h"
#include "tuner/formats/RecordedRows.h"

namespace xetune {

constexpr double kUsPerMs = 1000;

/// T4's word for each `Status`, in order.
static const Strings kInvalidities = {"correct", "compile", "correctness",
                                      "runtime", "timeout", "runtime",
                                      "compile"};

static Json resultOf(const Trial &trial) {
  const char *objective =
      trial.series.device.isEstimate() ? "estimated_time" : "time";
  Json measurements = Json::array();
  if (trial.timeUs)
    measurements.push_back({{"name", objective},
                            {"value", *trial.timeUs / kUsPerMs},
                            {"unit", "ms"}});
  Json runtimes = Json::array();
  for (double sample : trial.samplesUs)
    runtimes.push_back(sample / kUsPerMs);
  Json ours = trial;
  ours.erase("config");
  ours.erase("recorded");
  bool isCorrect = trial.status == Status::Ok && !trial.verification.empty();
  Json result = {{"timestamp", trial.recorded},
                 {"invalidity", kInvalidities[size_t(trial.status)]},
                 {"correctness", isCorrect ? 1 : 0}};
  result["configuration"] = trial.config;
  result["times"]["runtimes"] = std::move(runtimes);
  result["measurements"] = std::move(measurements);
  result["objectives"].push_back(objective);
  result["xetune"] = std::move(ours);
  return result;
}

static void writeT4(const RecordSource &records, const TextSink &out) {
  out.write(R"({"schema_version":"1.0.0","results":[)");
  std::optional<Series> current;
  size_t seriesCount = 0;
  records([&](const Record &record) {
    if (const auto *trial = std::get_if<Trial>(&record)) {
      out.write(cat(current ? ",\n" : "\n", dump(resultOf(*trial))));
      if (current != trial->series) {
        current = trial->series;
        ++seriesCount;
      }
    }
  });
  out.write("\n]}\n");
  if (seriesCount > 1)
    out.warn(cat("other tools read a T4 file as one search space, and this one "
                 "has ",
                 seriesCount,
                 "; choose one with --problem, --target, --device, --cache and "
                 "--compiler"));
}

static const Json &listAt(const Json &object, const char *key) {
  static const Json none = Json::array();
  auto found = object.find(key);
  if (found == object.end() || found->is_null())
    return none;
  if (!found->is_array())
    throw InputError(cat("'", key, "' must be a list"));
  return *found;
}

static const Json *findMeasurement(const Json &result,
                                   const std::string &name) {
  for (const Json &measurement : listAt(result, "measurements"))
    if (lowercase(measurement.value("name", "")) == lowercase(name))
      return &measurement;
  return nullptr;
}

static std::vector<double> runtimesOf(const Json &result) {
  auto times = result.find("times");
  if (times == result.end())
    return {};
  const Json &runtimes = listAt(*times, "runtimes");
  if (!std::all_of(runtimes.begin(), runtimes.end(),
                   std::mem_fn(&Json::is_number)))
    throw InputError("each of the 'runtimes' must be a number");
  return runtimes.get<std::vector<double>>();
}

static std::string unitOf(const Json *measurement, const std::string &ofFile) {
  std::string own = measurement ? measurement->value("unit", "") : "";
  return own.empty() ? ofFile : own;
}

/// Nothing for a result that broke the space's constraints, and was never run.
static std::optional<Status> statusOf(const Json &result) {
  std::string written = result.value("invalidity", "correct");
  std::string word = lowercase(trim(written));
  if (word == "constraints")
    return std::nullopt;
  auto found = std::ranges::find(kInvalidities, word);
  if (found == kInvalidities.end())
    throw InputError(unknownName("invalidity", written, kInvalidities));
  return Status(found - kInvalidities.begin());
}

/// Visits each result that was run. `unit` is that of the times that name none.
static void forEachResult(
    InputFile &file,
    const std::function<void(Json &result, const std::string &unit)> &visit) {
  // The metadata may follow the results.
  std::string unit = "ms";
  bool hasResults = false;
  JsonReader outline(file);
  outline.forEachMember(
      [&](const std::string &key) {
        hasResults |= key == "results";
        if (key != "metadata")
          return outline.skip();
        outline.take([&](const Json &metadata) {
          if (metadata.contains("timeunit"))
            unit = metadata["timeunit"];
        });
      },
      /*mayBeOpen=*/true);
  if (!hasResults)
    throw file.error(1, "not a T4 results file; it needs 'results', a list");

  JsonReader json(file);
  json.forEachMember([&](const std::string &key) {
    if (key != "results")
      return json.skip();
    json.forEachItem([&] {
      json.take([&](Json result) {
        if (!result.is_object())
          throw InputError("a T4 result must be an object");
        if (!statusOf(result))
          return;
        if (!result["configuration"].is_object() ||
            result["configuration"].empty())
          throw InputError("'configuration' must be an object that holds the "
                           "parameters");
        visit(result, unit);
      });
    });
  });
  json.expectEnd();
}

/// Adds the time and the samples. Samples have the unit of the time.
static void addTimes(Json &record, const Json &result,
                     const std::string &fileUnit) {
  const Json *estimate = findMeasurement(result, "estimated_time");
  const Json *time = estimate ? estimate : findMeasurement(result, "time");
  std::string unit = unitOf(time, fileUnit);
  std::optional<double> scale = microsecondsPer(unit);
  if (!scale)
    throw InputError(unknownName("time unit", unit, {"s", "ms", "us", "ns"}));
  // Our own figure has the last digit, which milliseconds may round away.
  Json ours = {std::exchange(record["time_us"], {}),
               std::exchange(record["samples_us"], {})};
  auto exact = [&](double value, const Json &own) {
    value *= *scale;
    return own.is_number() && std::abs(own.get<double>() / value - 1) < 1e-12
               ? own.get<double>()
               : value;
  };
  if (time) {
    if (!time->at("value").is_number())
      throw InputError("the time of a correct result must be a number");
    record["time_us"] = exact(time->at("value"), ours[0]);
    record["source"] = estimate ? "estimated" : "measured";
  }
  for (size_t i = 0; double runtime : runtimesOf(result))
    record["samples_us"].push_back(exact(runtime, ours[1][i++]));
}

static Json recordOf(Json &result, const std::string &unit) {
  Json record = std::move(result["xetune"]);
  record["config"] = std::move(result["configuration"]);
  // An undated result is older than any other.
  record["recorded"] = result.value("timestamp", "1970-01-01");

  Status status = *statusOf(result);
  // T4 has one word for several of ours.
  if (Status own = parseStatus(record.value("status", "ok"));
      kInvalidities[size_t(own)] == kInvalidities[size_t(status)])
    status = own;
  record["status"] = toString(status);
  if (status != Status::Ok) {
    record.erase("time_us");
    return record;
  }
  addTimes(record, result, unit);
  if (result["correctness"] == 1)
    record.emplace("verification", "as reported in a T4 file");
  return record;
}

static void readT4(InputFile &file, const RecordSink &sink) {
  RecordParser parser(sink.defaults);
  forEachResult(file, [&](Json &result, const std::string &unit) {
    sink.add(parser.parse(recordOf(result, unit)));
  });
}

Format t4Format() { return {.name = "t4", .write = writeT4, .read = readT4}; }

/// A time may also be the median of the run times.
static std::optional<double> objectiveValue(const Json &result,
                                            const std::string &objective,
                                            const std::string &fileUnit) {
  const Json *measurement = findMeasurement(result, objective);
  if (!measurement) {
    std::vector<double> runtimes = runtimesOf(result);
    if (!namesTime(objective) || runtimes.empty())
      throw InputError(cat("a valid result needs a measurement named '",
                           objective, "'",
                           namesTime(objective) ? ", or times.runtimes" : ""));
    return median(std::move(runtimes));
  }
  // Kernel Tuner writes the kind of a failure in place of the value.
  const Json &value = measurement->at("value");
  if (value.is_string() && !parseNumber(value.get<std::string>()))
    return std::nullopt;
  if (!value.is_number())
    throw InputError(cat("'", objective, "' must be a number, not ",
                         dump(value).substr(0, 64)));
  std::optional<double> own = microsecondsPer(unitOf(measurement, fileUnit));
  std::optional<double> common = microsecondsPer(fileUnit);
  return value.get<double>() * (own && common ? *own / *common : 1);
}

/// What tells our own results of different series apart.
static Json seriesKeys(const Json &result) {
  Json keys;
  if (auto ours = result.find("xetune"); ours != result.end())
    for (const char *key : {"problem", "target", "device", "cache", "compiler"})
      keys[key] = ours->value(key, Json());
  return keys;
}

void readT4Space(InputFile &file, RecordedRows &space) {
  Json series;
  forEachResult(file, [&](const Json &result, const std::string &unit) {
    Strings names, values;
    for (const auto &item : result["configuration"].items()) {
      names.push_back(item.key());
      values.push_back(parameterText(item.value()));
    }
    if (space.names.empty()) {
      space.names = names;
      series = seriesKeys(result);
    }
    if (seriesKeys(result) != series)
      throw InputError(
          "this result is of another problem, target, device, cache mode or "
          "compiler than the first; export one, with --problem, --target, "
          "--device, --cache and --compiler");
    if (names != space.names)
      throw InputError(cat("the parameters are ", join(names),
                           ", but earlier results have ", join(space.names)));
    space.declareObjectives(listAt(result, "objectives").get<Strings>());
    std::optional<double> value;
    if (statusOf(result) == Status::Ok)
      value = objectiveValue(result, space.objective().name, unit);
    space.add(file.line(), values, value);
  });
}

} // namespace xetune
