#include "tuner/history/Report.h"
#include "space/Text.h"
#include "tuner/history/Causes.h"
#include "tuner/history/GoogleBenchmark.h"
#include "tuner/history/Winners.h"

#include <gmock/gmock.h>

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

TEST(Causes, AnUnrolledLoopIsComparedPerDpas) {
  HistoryRun before = runOf("a", 1);
  HistoryRun after = runOf("b", 2);
  before.binary = BinaryInfo{.loop = {.dpas = 8, .loads = 2, .arithmetic = 4}};
  after.binary = BinaryInfo{.loop = {.dpas = 16, .loads = 4, .arithmetic = 32}};
  EXPECT_THAT(differences(before, after, kGpu),
              ElementsAre("main loop, per dpas: arithmetic 0.50 → 2.00"));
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
  EXPECT_THAT(causesOf(track, assess({track}, "c", {})[0]),
              ElementsAre("the binary changed", "llvm: 1 → 2"));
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
  EXPECT_THAT(toMarkdown(report), Not(HasSubstr("<img>")));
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
}

/// Each winner's config holds its index among `stored`.
std::vector<int64_t> chosen(const std::vector<Series> &stored,
                            const DeviceId &device) {
  std::vector<StoredWinner> winners;
  for (const Series &series : stored)
    winners.push_back({series, {{"index", int64_t(winners.size())}}});
  std::vector<int64_t> indices;
  for (const StoredWinner &winner :
       winnersFor(winners, [&](const Series &) { return device; })) {
    EXPECT_EQ(winner.series.device, device);
    indices.push_back(winner.config.at("index"));
  }
  return indices;
}

TEST(Winners, TheModelFollowsWhatWouldShip) {
  std::vector<Series> stored = {seriesOf(1, modelDevice()), seriesOf(1, kGpu),
                                seriesOf(2, modelDevice()), seriesOf(3, kCpu)};
  EXPECT_THAT(chosen(stored, modelDevice()), ElementsAre(1, 2));
  EXPECT_THAT(chosen(stored, kGpu), ElementsAre(1, 2));
  EXPECT_THAT(chosen(stored, {DeviceId::Cpu, "cpu", "another"}),
              ElementsAre(3));
}

TEST(Winners, UnrelatedOnesServeWhenThereAreNoOthers) {
  EXPECT_THAT(chosen({seriesOf(1, modelDevice())}, kCpu), ElementsAre(0));
}

} // namespace
} // namespace xetune
