#include "tuner/reports/GoogleBenchmark.h"

#include "space/Text.h"
#include "tuner/reports/Names.h"

#include <set>

namespace xetune {

static Json benchmarkOf(const Trial &trial, size_t index) {
  const Series &series = trial.series;
  std::string name =
      join(Strings{nameOf(series.problem), series.target, series.device.name,
                   toString(series.cache), series.device.source()},
           "/") +
      compilerSuffix(series, "/");
  // Readers insist on `cpu_time`, and some show nothing else.
  double timeUs = trial.timeUs.value_or(0);
  Json benchmark = {{"name", name},
                    {"run_name", name},
                    {"family_index", index},
                    {"per_family_instance_index", 0},
                    {"run_type", "iteration"},
                    {"repetitions", 1},
                    {"repetition_index", 0},
                    {"threads", 1},
                    {"iterations", std::max<size_t>(trial.samplesUs.size(), 1)},
                    {"real_time", timeUs},
                    {"cpu_time", timeUs},
                    {"time_unit", "us"},
                    {"hardware", hardwareOf(series.device)},
                    {"label", describe(trial.config)}};
  if (trial.binary)
    benchmark["spill_bytes"] = trial.binary->spillBytes;
  if (trial.status != Status::Ok) {
    benchmark["error_occurred"] = true;
    benchmark["error_message"] =
        cat(toString(trial.status), ": ", trial.reason);
  }
  return benchmark;
}

Json toGoogleBenchmark(const std::vector<HistoryEntry> &entries) {
  Json context = {{"executable", "xetune"}};
  Json benchmarks = Json::array();
  std::map<std::string, std::set<std::string>> versions;
  for (const HistoryEntry &entry : entries)
    for (const auto &[tool, version] : entry.trial.tools)
      versions[tool].insert(version);
  for (const auto &[trial, label] : entries) {
    // A report has one context, and each device has a driver of its own.
    for (const auto &[tool, version] : trial.tools)
      context[versions[tool].size() == 1
                  ? tool
                  : cat(tool, " (", trial.series.device.name, ")")] = version;
    context["label"] = label;
    context["date"] = trial.recorded;
    benchmarks.push_back(benchmarkOf(trial, benchmarks.size()));
  }
  return {{"context", context}, {"benchmarks", benchmarks}};
}

} // namespace xetune
