#include "db/history/Regression.h"
#include "db/history/ChangePoints.h"
#include "tests/db/history/Histories.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace xetune {
namespace {

using Times = std::vector<double>;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Optional;

const DeviceId kGpu = {DeviceId::Gpu, "opencl:GPU", "0xE20B"};

/// Each time has a label of its own: "0", "1" and so on. A time of 0 fails.
Track trackOf(const Times &times, const DeviceId &device = kGpu) {
  Track track{.series = {.device = device}};
  for (double timeUs : times)
    track.runs.push_back(
        {.label = cat(track.runs.size()),
         .status = timeUs > 0 ? Status::Ok : Status::CompileError,
         .timeUs = timeUs});
  return track;
}

/// Stretches of (runs, time), with a wobble of up to 1%.
Times wobbling(const std::vector<std::pair<int, double>> &stretches) {
  Times times;
  for (auto [count, timeUs] : stretches)
    for (int i = 0; i < count; ++i)
      times.push_back(timeUs *
                      (1 + 0.01 * std::sin(2.0 * double(times.size()))));
  return times;
}

Finding findingOf(const Track &track, const Policy &policy = {}) {
  return assess({track}, policy).front();
}

Verdict verdictOf(const Times &times, const DeviceId &device = kGpu) {
  return findingOf(trackOf(times, device)).verdict;
}

void timeAgain(Track &track, double timeUs) {
  track.runs.push_back({.label = track.lastLabel(), .timeUs = timeUs});
}

TEST(Regression, AFirstRunIsNew) {
  Finding finding = findingOf(trackOf({100}));
  EXPECT_EQ(finding.verdict, Verdict::New);
  EXPECT_EQ(finding.change(), std::nullopt);
}

TEST(Regression, FindsAStepWithItsSizeAndPlace) {
  Finding finding = findingOf(trackOf(wobbling({{20, 100}, {1, 120}})));
  EXPECT_EQ(finding.verdict, Verdict::Regressed);
  EXPECT_EQ(finding.kind, Finding::Step);
  EXPECT_THAT(finding.change(), Optional(DoubleNear(0.2, 0.015)));
  EXPECT_EQ(finding.since, 20);
  EXPECT_EQ(finding.before, 19);
}

TEST(Regression, NeedsSizeAsWellAsSignificance) {
  Times times(30, 100);
  times.push_back(102);
  EXPECT_EQ(verdictOf(times), Verdict::Unchanged);
  EXPECT_EQ(findingOf(trackOf(times), {.minChange = 0.01}).verdict,
            Verdict::Regressed);
}

TEST(Regression, NeedsSignificanceAsWellAsSize) {
  EXPECT_EQ(verdictOf({100, 115, 88, 109, 92, 104, 86, 113, 97, 90, 116}),
            Verdict::Unchanged);
}

TEST(Regression, ScatteredSamplesWeakenARun) {
  Track track = trackOf(wobbling({{20, 100}, {1, 110}}));
  EXPECT_EQ(findingOf(track).verdict, Verdict::Regressed);
  track.runs.back().spread = 0.2;
  track.runs.back().samples = 5;
  EXPECT_EQ(findingOf(track).verdict, Verdict::Unchanged);
}

TEST(Regression, AShortHistoryShowsOnlyLargeChanges) {
  EXPECT_EQ(verdictOf({100, 106}), Verdict::Unchanged);
  EXPECT_EQ(verdictOf({100, 130}), Verdict::Regressed);
  EXPECT_EQ(verdictOf({100, 70}), Verdict::Improved);
  EXPECT_EQ(verdictOf({100, 101, 99.5, 115}), Verdict::Regressed);
}

TEST(Regression, StandsUntilItIsMended) {
  Finding standing = findingOf(trackOf(wobbling({{15, 100}, {40, 120}})));
  EXPECT_EQ(standing.verdict, Verdict::Regressed);
  EXPECT_EQ(standing.since, 15);
  EXPECT_EQ(verdictOf(wobbling({{15, 100}, {40, 120}, {1, 100}})),
            Verdict::Unchanged);
}

TEST(Regression, TwoStepsDateFromTheFirst) {
  Finding finding =
      findingOf(trackOf(wobbling({{30, 100}, {3, 130}, {12, 150}})));
  EXPECT_EQ(finding.since, 30);
  EXPECT_THAT(finding.change(), Optional(DoubleNear(0.5, 0.02)));
}

TEST(Regression, AnAcceptedStepHidesNoLaterOne) {
  Track track = trackOf(wobbling({{15, 100}, {1, 300}}));
  track.accepted = {"15"};
  EXPECT_EQ(findingOf(track).verdict, Verdict::Unchanged);
  EXPECT_TRUE(findingOf(track).accepted);

  track.runs = trackOf(wobbling({{15, 100}, {4, 300}})).runs;
  EXPECT_EQ(findingOf(track).verdict, Verdict::Unchanged);

  track.runs = trackOf(wobbling({{15, 100}, {4, 300}, {1, 330}})).runs;
  EXPECT_EQ(findingOf(track).verdict, Verdict::Regressed);
  EXPECT_THAT(findingOf(track).change(), Optional(DoubleNear(0.1, 0.02)));
}

TEST(Regression, ALastingGainBecomesTheBaseline) {
  EXPECT_EQ(verdictOf(wobbling({{15, 100}, {1, 70}})), Verdict::Improved);
  EXPECT_EQ(verdictOf(wobbling({{15, 100}, {6, 70}})), Verdict::Unchanged);
  EXPECT_EQ(verdictOf(wobbling({{15, 100}, {6, 70}, {1, 80}})),
            Verdict::Regressed);
}

TEST(Regression, AnOldOutlierNeitherAlarmsNorBlinds) {
  for (double outlier : {50, 300}) {
    EXPECT_EQ(verdictOf(wobbling({{12, 100}, {1, outlier}, {1, 100}})),
              Verdict::Unchanged);
    EXPECT_EQ(verdictOf(wobbling({{12, 100}, {1, outlier}, {8, 100}})),
              Verdict::Unchanged);
    EXPECT_EQ(
        verdictOf(wobbling({{12, 100}, {1, outlier}, {8, 100}, {1, 108}})),
        Verdict::Regressed);
  }
}

TEST(Regression, FindsADriftThatNoSingleRunShows) {
  Times times = wobbling({{40, 100}});
  for (size_t i = 0; i < times.size(); ++i)
    times[i] *= 1 + 0.002 * double(i);
  Finding finding = findingOf(trackOf(times));
  EXPECT_EQ(finding.verdict, Verdict::Regressed);
  EXPECT_EQ(finding.kind, Finding::Drift);
  EXPECT_THAT(finding.change(), Optional(DoubleNear(0.08, 0.015)));
}

TEST(Regression, TimingAgainClearsAFluke) {
  Track track = trackOf(wobbling({{20, 100}, {1, 160}}));
  EXPECT_TRUE(findingOf(track).needsConfirming());
  timeAgain(track, 100.5);
  timeAgain(track, 99.5);
  EXPECT_EQ(findingOf(track).verdict, Verdict::Unchanged);
}

TEST(Regression, TimingAgainProvesASuspect) {
  Histories histories(200, 0.02, 1);
  histories.addLabels(30);
  histories.noise[0] = 0;
  histories.addLabel(1, 1.062);
  EXPECT_EQ(histories.findings()[0].verdict, Verdict::Unchanged);
  EXPECT_TRUE(histories.findings()[0].suspect);
  histories.time(0, 1.062);
  histories.time(0, 1.062);
  EXPECT_EQ(histories.findings()[0].verdict, Verdict::Regressed);
}

TEST(Regression, AFailureIsBrokenSinceItsFirstRun) {
  Finding finding = findingOf(trackOf({100, 100, 0, 0}));
  EXPECT_EQ(finding.verdict, Verdict::Broken);
  EXPECT_EQ(finding.since, 2);
  EXPECT_EQ(finding.before, 1);
  EXPECT_EQ(verdictOf({0}), Verdict::Broken);
  EXPECT_EQ(verdictOf({0, 100}), Verdict::New);
  EXPECT_EQ(verdictOf({100, 0, 100}), Verdict::Unchanged);
}

TEST(Regression, OnlyAnotherBinaryClearsAWrongResult) {
  Track track = trackOf({100, 0});
  track.runs.back().status = Status::WrongResult;
  timeAgain(track, 100);
  EXPECT_EQ(findingOf(track).verdict, Verdict::Broken);
  track.runs.back().binaryHash = "mended";
  EXPECT_EQ(findingOf(track).verdict, Verdict::Unchanged);
}

TEST(Regression, EstimatesNeedNoHistoryOfNoise) {
  DeviceId model = modelDevice();
  EXPECT_EQ(verdictOf({100, 100}, model), Verdict::Unchanged);
  EXPECT_EQ(verdictOf({100, 104}, model), Verdict::Regressed);
  EXPECT_EQ(verdictOf({100, 96}, model), Verdict::Improved);
  EXPECT_EQ(verdictOf({100, 80, 80}, model), Verdict::Unchanged);
  EXPECT_EQ(verdictOf({100, 80, 88}, model), Verdict::Regressed);
  EXPECT_EQ(verdictOf({100, 101, 102, 103.5}, model), Verdict::Regressed);
  // A line through a small step rises by more than the step.
  EXPECT_EQ(verdictOf({100, 100, 100, 100, 102.8, 102.8, 102.8, 102.8}, model),
            Verdict::Unchanged);
}

TEST(Regression, ImportedEstimatesMayBeNoisy) {
  EXPECT_EQ(verdictOf({100, 105, 96, 103, 97, 104, 95, 105}, modelDevice()),
            Verdict::Unchanged);
}

TEST(Regression, EstimatesOfChangingCodeAreStillExact) {
  Track track = trackOf({105, 100, 102, 98, 99, 97, 98, 101}, modelDevice());
  for (HistoryRun &run : track.runs)
    run.binaryHash = run.label;
  EXPECT_EQ(findingOf(track).verdict, Verdict::Regressed);
}

TEST(Regression, WorseCodeCountsThoughTheEstimateHidesIt) {
  const BinaryInfo good = {.counts = {{.instructions = 52, .dpas = 32}}};
  auto findingWith = [&](const BinaryInfo &later, const DeviceId &device) {
    Track track = trackOf({100, 100, 100}, device);
    track.runs[0].binary = good;
    track.runs[1].binary = track.runs[2].binary = later;
    return findingOf(track);
  };
  BinaryInfo spilling = good;
  spilling.spillBytes = 64;
  EXPECT_EQ(findingWith(spilling, modelDevice()).kind, Finding::Code);
  EXPECT_EQ(findingWith(spilling, modelDevice()).since, 1);
  EXPECT_EQ(findingWith(spilling, kGpu).verdict, Verdict::Unchanged);

  BinaryInfo longer = good;
  longer.counts[0].instructions = 60;
  EXPECT_EQ(findingWith(longer, modelDevice()).verdict, Verdict::Regressed);

  BinaryInfo elsewhere = {.counts = {{.instructions = 104, .dpas = 64}}};
  EXPECT_EQ(findingWith(elsewhere, modelDevice()).verdict, Verdict::Unchanged);
}

static Verdict verdictOnCode(const std::vector<BinaryInfo> &binaries) {
  Track track =
      trackOf(std::vector<double>(binaries.size(), 100), modelDevice());
  for (size_t i = 0; i < binaries.size(); ++i)
    track.runs[i].binary = binaries[i];
  return findingOf(track).verdict;
}

TEST(Regression, CodeWithoutDpasIsJudgedByAllThatItRuns) {
  auto running = [](int64_t instructions) {
    return BinaryInfo{.counts = {{.instructions = instructions}}};
  };
  EXPECT_EQ(verdictOnCode({running(100), running(105)}), Verdict::Unchanged);
  EXPECT_EQ(verdictOnCode({running(100), running(120)}), Verdict::Regressed);
  EXPECT_EQ(verdictOnCode({running(100), {}, running(120)}),
            Verdict::Regressed);
}

TEST(Regression, AnOldRecordsLoopIsComparedOnlyWithAnother) {
  BinaryInfo none{.loop = LoopMix()};
  BinaryInfo tight{.loop = LoopMix{.dpas = 8, .loads = 2}};
  BinaryInfo loose{.loop = LoopMix{.dpas = 8, .loads = 4}};
  BinaryInfo counted{.counts = {{.instructions = 900, .dpas = 8}}};
  EXPECT_EQ(verdictOnCode({tight, loose}), Verdict::Regressed);
  EXPECT_EQ(verdictOnCode({none, tight}), Verdict::Unchanged);
  EXPECT_EQ(verdictOnCode({tight, counted}), Verdict::Unchanged);
}

TEST(Regression, NoisyAndQuietSeriesKeepTheirOwnNoise) {
  Histories histories(100, 0.02, 2);
  histories.noise[0] = 0.1;
  histories.noise[1] = 0.002;
  histories.addLabels(31);
  std::vector<Noise> noise = estimateNoise(histories.tracks);
  EXPECT_NEAR(std::sqrt(noise[0].betweenRuns.value), 0.1, 0.03);
  EXPECT_LT(std::sqrt(noise[1].betweenRuns.value), 0.007);
  EXPECT_NEAR(std::sqrt(noise[2].betweenRuns.value), 0.02, 0.005);
}

// bench-detection measures the rates closely. These bounds only guard them.
TEST(Regression, ManySeriesRaiseFewAlarmsAndStillShowSteps) {
  int falseAlarms = 0;
  int found = 0;
  for (uint64_t seed = 0; seed < 10; ++seed) {
    Histories histories(200, 0.02, seed);
    histories.addLabels(30);
    histories.addLabel(20, 1.1);
    std::vector<Finding> findings = histories.findings();
    for (size_t i = 0; i < findings.size(); ++i)
      (i < 20 ? found : falseAlarms) += findings[i].alarms() ? 1 : 0;
  }
  EXPECT_LE(falseAlarms, 2);
  EXPECT_GE(found, 130);
}

TEST(Regression, SegmentsKeepThePositionsOfRuns) {
  Track track = trackOf({100, 0, 100, 150, 150}, modelDevice());
  std::vector<Segment> segments = segmentsOf(track, findingOf(track));
  ASSERT_EQ(segments.size(), 2);
  EXPECT_EQ(segments[0].end, 3);
  EXPECT_EQ(segments[1].begin, 3);
  EXPECT_NEAR(segments[1].mean, 150, 1e-9);
}

TEST(Regression, LabelsAreOrderedByTimeAndNotByName) {
  std::vector<Track> tracks = {{.runs = {{"v9", "2026-01-01"},
                                         {"v10", "2026-01-02"},
                                         {"a", "2026-01-03"}}},
                               {.runs = {{"a", "2026-01-03"}}}};
  EXPECT_THAT(orderedLabels(tracks), ElementsAre("v9", "v10", "a"));
  rewindTo(tracks, "v10");
  ASSERT_EQ(tracks.size(), 1);
  EXPECT_EQ(tracks[0].lastLabel(), "v10");
}

TEST(Regression, EachDoublingOfAgeHasTheSameWeight) {
  for (size_t oldest : {1, 7, 30, 499}) {
    double total = weightOfAge(oldest, oldest); // The drift's.
    for (size_t age = 1; age <= oldest; ++age)
      total += weightOfAge(age, oldest);
    EXPECT_NEAR(total, 1, 1e-12);
  }
  auto doubling = [](size_t from) {
    double sum = 0;
    for (size_t age = from; age < 2 * from; ++age)
      sum += weightOfAge(age, 499);
    return sum;
  };
  EXPECT_NEAR(doubling(16) / doubling(128), 1, 0.03);
}

TEST(Regression, ADriftIsDatedFromItsStart) {
  for (int flatAfter : {0, 15}) {
    Times times = wobbling({{55 + flatAfter, 100}});
    for (size_t i = 30; i < times.size(); ++i)
      times[i] *= 1 + 0.006 * double(std::min<size_t>(i, 54) - 29);
    Finding finding = findingOf(trackOf(times));
    EXPECT_EQ(finding.kind, Finding::Drift);
    EXPECT_NEAR(double(finding.since.value_or(0)), 30, 3);
    EXPECT_THAT(finding.change(), Optional(DoubleNear(0.15, 0.025)));
  }
}

TEST(Regression, AStepInNoiseIsSeldomTakenForADrift) {
  Histories histories(100, 0.02, 3);
  histories.addLabels(20);
  for (int i = 0; i < 12; ++i)
    histories.addLabel(100, 1.1);
  EXPECT_GE(
      std::ranges::count(histories.findings(), Finding::Step, &Finding::kind),
      95);
}

TEST(Regression, ALabelOfOneSeriesLeavesTheOthersVerdictsAlone) {
  Histories histories(200, 0.02, 4);
  histories.addLabels(30);
  histories.addLabel(2, 1.2);
  histories.tracks.back().runs.push_back({.label = "later", .timeUs = 20000});
  std::vector<Finding> findings = histories.findings();
  EXPECT_TRUE(findings[0].alarms() && findings[1].alarms());
  EXPECT_EQ(std::ranges::count_if(findings, &Finding::alarms), 2);
  EXPECT_EQ(coverageOf(histories.tracks, "later").covered, 1);
  EXPECT_EQ(coverageOf(histories.tracks, "later").total, 200);
}

} // namespace
} // namespace xetune
