#include "space/Text.h"
#include "tuner/reports/Causes.h"
#include "tuner/reports/GoogleBenchmark.h"
#include "tuner/reports/Names.h"
#include "tuner/reports/RegressReport.h"

#include <gmock/gmock.h>

#include <random>

namespace xetune {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const DeviceId kGpu = {DeviceId::Gpu, "opencl:GPU", "0xE20B"};
const DeviceId kCpu = {DeviceId::Cpu, "cpu", "one CPU"};

Series seriesOf(int64_t m, const DeviceId &device) {
  return {{"matmul", {{"m", m}}}, "b580", device};
}

HistoryRun runOf(const std::string &label, double timeUs,
                 const std::string &hash = "a", const Tools &tools = {}) {
  return {.label = label,
          .timeUs = timeUs,
          .binaryHash = hash,
          .tools = std::make_shared<const Tools>(tools)};
}

TEST(Causes, AnIdenticalBinaryPointsAtTheMachine) {
  EXPECT_THAT(differences(runOf("a", 1, "a", {{"driver", "1"}}),
                          runOf("b", 2, "a", {{"driver", "2"}}), kGpu),
              ElementsAre("driver: 1 → 2", HasSubstr("points at the machine")));
}

TEST(Causes, OtherMachineCodeFromTheSameModuleIsAnotherBinary) {
  HistoryRun before = runOf("a", 1);
  HistoryRun after = runOf("b", 2);
  before.binary = BinaryInfo{};
  after.binary = BinaryInfo{.spillBytes = 640};
  EXPECT_EQ(isSameBinary(before, after), false);
  EXPECT_THAT(differences(before, after, kGpu),
              ElementsAre("new register spill: 0 → 640 bytes"));
}

TEST(Causes, SayWhichCountsChanged) {
  HistoryRun before = runOf("a", 1);
  HistoryRun after = runOf("b", 2);
  before.binary = {.counts = {{.instructions = 90, .loads = 4, .stores = 1}}};
  after.binary = {.counts = {{.instructions = 100, .loads = 6, .stores = 1},
                             {.instructions = 20, .loads = 2}}};
  EXPECT_THAT(differences(before, after, kGpu),
              ElementsAre("counts: instructions 90 → 120, loads 4 → 8"));
}

TEST(Causes, OldRecordsAreExplainedByTheirLoops) {
  HistoryRun before = runOf("a", 1);
  HistoryRun after = runOf("b", 2);
  before.binary = {.loop = LoopMix{.dpas = 8, .loads = 2, .arithmetic = 4}};
  after.binary = {.loop = LoopMix{.dpas = 16, .loads = 4, .arithmetic = 32}};
  EXPECT_THAT(differences(before, after, kGpu),
              ElementsAre("main loop, per dpas: arithmetic 0.50 → 2.00"));
  after.binary = {.counts = {{.instructions = 90}}};
  EXPECT_EQ(isSameBinary(before, after), true);
}

TEST(Causes, WhatWasNotRecordedIsNotClaimed) {
  EXPECT_THAT(
      differences(runOf("a", 1, ""), runOf("b", 2, "", {{"llvm", "22"}}), kGpu),
      IsEmpty());
}

TEST(Causes, AnOldStepIsNotBlamedOnALaterUpgrade) {
  Track track{.series = seriesOf(1, modelDevice()),
              .runs = {runOf("a", 1, "a", {{"llvm", "1"}}),
                       runOf("b", 2, "b", {{"llvm", "2"}}),
                       runOf("c", 2, "b", {{"llvm", "3"}})}};
  EXPECT_THAT(causesOf(track, assess({track}, {})[0]),
              ElementsAre("the binary changed", "llvm: 1 → 2"));
}

/// A run for each night, from a function that gives its time and its tools.
template <typename Night>
Track nightly(int nights, Night night) {
  Track track{.series = seriesOf(1, kGpu)};
  for (int i = 0; i < nights; ++i) {
    auto [timeUs, tools] = night(i);
    track.runs.push_back(runOf(cat("n", i), timeUs, "a", tools));
  }
  return track;
}

Strings regressionCauses(const Track &track) {
  Finding finding = assess({track}, {})[0];
  EXPECT_EQ(finding.verdict, Verdict::Regressed);
  return causesOf(track, finding);
}

TEST(Causes, ADriftIsNotBlamedOnADriverThatChangedOnce) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> noise(1, 0.005);
  for (int flat : {0, 20})
    for (int upgrade : {3, 12, 25}) {
      Track track = nightly(flat + 26, [&](int i) {
        double drift = 0.14 * std::clamp(i - flat, 0, 24) / 24;
        return std::pair(100 * (1 + drift) * noise(random),
                         Tools{{"driver", i < flat + upgrade ? "1" : "2"}});
      });
      EXPECT_THAT(
          regressionCauses(track),
          ElementsAre("the binary is identical, which points at the machine"));
    }
}

TEST(Causes, ADriftNamesTheToolThatChangedAllAlong) {
  Track track = nightly(26, [](int i) {
    return std::pair(100 + 0.5 * i,
                     Tools{{"llvm", cat(i)}, {"driver", i < 25 ? "1" : "2"}});
  });
  EXPECT_THAT(regressionCauses(track),
              ElementsAre("llvm: 0 → 25", HasSubstr("identical")));
}

TEST(Causes, EachOfTwoStepsHasItsOwn) {
  Track track = nightly(40, [](int i) {
    return std::pair(100.0 + (i >= 15 ? 20 : 0) + (i >= 30 ? 20 : 0),
                     Tools{{"llvm", cat(i >= 15)},
                           {"ocloc", cat(i >= 22)},
                           {"driver", cat(i >= 30)}});
  });
  EXPECT_THAT(regressionCauses(track),
              ElementsAre("llvm: 0 → 1", HasSubstr("identical"),
                          "later, at n30, driver: 0 → 1"));
}

TEST(Names, OnlyTheTargetIsPlainlyMeasured) {
  auto other = [](const std::string &identity) {
    return sourceOf({DeviceId::Other, "opencl:AMD EPYC", identity});
  };
  EXPECT_EQ(sourceOf(kGpu), "measured");
  EXPECT_EQ(sourceOf(kCpu), "measured on CPU");
  EXPECT_EQ(other("AMD EPYC"), "measured on CPU");
  EXPECT_EQ(other("8086:56a0"), "measured on another device");
  EXPECT_EQ(other(""), "measured on another device");
}

TEST(Report, ARegressionStandsUntilItsSeriesIsTimedAgain) {
  auto on = [](HistoryRun run) {
    run.recorded = run.label;
    return run;
  };
  Track slow{.series = seriesOf(1, modelDevice()),
             .runs = {on(runOf("a", 1)), on(runOf("b", 2))}};
  Track other{.series = seriesOf(2, modelDevice()),
              .runs = {on(runOf("c", 1))}};
  std::vector<Track> tracks = {slow, other};
  Report report = makeReport(tracks, "c", {});
  EXPECT_TRUE(report.alarms());
  for (const std::string &text : {toText(report), toMarkdown(report)}) {
    EXPECT_THAT(text, HasSubstr("b; last timed at b"));
    EXPECT_THAT(text, HasSubstr("covers 1 of 2 series; 1 of the verdicts"));
  }
  EXPECT_EQ(toJsonLines(report).at(0)["covered"], false);

  Track successor{
      .series = slow.series, .config = {{"wg_m", 8}}, .runs = other.runs};
  tracks = {slow, successor, other};
  EXPECT_FALSE(makeReport(tracks, "c", {}).alarms());
}

TEST(Report, PutsTheWorstFirstAndLeavesOutOtherLabels) {
  std::vector<Track> tracks;
  for (double timeUs : {100, 110, 50, 200})
    tracks.push_back({.series = seriesOf(int64_t(timeUs), modelDevice()),
                      .runs = {runOf("a", 100), runOf("b", timeUs)}});
  tracks.push_back({.runs = {runOf("a", 1)}});
  Report report = makeReport(tracks, "b", {});
  std::vector<double> times;
  for (const Judged &item : report.items)
    times.push_back(item.finding.timeUs.value_or(0));
  EXPECT_THAT(times, ElementsAre(200, 110, 50, 100));
  EXPECT_TRUE(report.alarms());
  EXPECT_THAT(toText(report),
              HasSubstr("b: 2 regressed, 1 improved, 1 unchanged"));
  EXPECT_THAT(toMarkdown(report), HasSubstr("estimated on model"));
}

TEST(Report, UsersTextStaysText) {
  EXPECT_EQ(escapeMarkdown("llvm-22.1"), "llvm-22.1");
  EXPECT_EQ(escapeMarkdown("<b>a|b</b>\n*`x`*"),
            R"(&lt;b&gt;a\|b&lt;/b&gt; \*\`x\`\*)");
  EXPECT_EQ(escapeMarkdown("![a](x://y) @z"), R"(\!\[a\](x\://y) @&#8203;z)");

  std::string label = "<img>\x1b[2J";
  std::vector<Track> tracks = {{.series = seriesOf(1, modelDevice()),
                                .runs = {runOf("a", 1), runOf(label, 2)}}};
  Report report = makeReport(tracks, label, {});
  EXPECT_THAT(toMarkdown(report), HasSubstr("&lt;img&gt;"));
  EXPECT_THAT(toMarkdown(report), Not(HasSubstr("<img>")));
  EXPECT_THAT(toText(report), HasSubstr(R"(since <img>\u001b[2J)"));
  EXPECT_THAT(toText(report), Not(HasSubstr("\x1b")));
}

TEST(Report, MarkdownFitsInAComment) {
  std::vector<Track> tracks(2000, {.series = seriesOf(1, modelDevice()),
                                   .runs = {runOf("a", 1), runOf("b", 2)}});
  std::string text = toMarkdown(makeReport(tracks, "b", {}));
  EXPECT_LT(text.size(), 65536);
  EXPECT_THAT(text, HasSubstr("more are left out"));
}

TEST(GoogleBenchmark, NamesTheSourceAndMarksFailures) {
  Json report = toGoogleBenchmark(
      {{{.series = seriesOf(8, modelDevice()), .timeUs = 2.5}, "v1"},
       {{.series = seriesOf(8, kCpu), .status = Status::Crash}, "v1"}});
  EXPECT_EQ(report["context"]["label"], "v1");
  EXPECT_EQ(report["benchmarks"][0]["name"],
            "matmul m=8/b580/model/cold/estimated");
  EXPECT_EQ(report["benchmarks"][0]["real_time"], 2.5);
  EXPECT_EQ(report["benchmarks"][1]["error_occurred"], true);
  EXPECT_EQ(report["benchmarks"][1]["hardware"], "cpu");
}

TEST(GoogleBenchmark, KeepsEachDevicesDriver) {
  auto entry = [](const DeviceId &device, const std::string &driver) {
    return HistoryEntry{
        .trial = {.series = seriesOf(8, device),
                  .tools = {{"llvm", "22"}, {"driver", driver}}}};
  };
  Json context =
      toGoogleBenchmark({entry(kGpu, "1"), entry(kCpu, "2")})["context"];
  EXPECT_EQ(context["llvm"], "22");
  EXPECT_EQ(context["driver (opencl:GPU)"], "1");
  EXPECT_FALSE(context.contains("driver"));
}

} // namespace
} // namespace xetune
