#include "tuner/reports/dashboard/Site.h"
#include "codegen/system/Files.h"
#include "db/storage/Database.h"
#include "space/Family.h"
#include "space/SpaceBuilder.h"
#include "tuner/reports/dashboard/KernelData.h"
#include "tuner/reports/dashboard/Search.h"

#include <gmock/gmock.h>

#include <filesystem>

namespace xetune {
namespace {

using testing::HasSubstr;
using testing::Not;

Series seriesOf(int64_t size, const DeviceId &device = modelDevice()) {
  return {canonical({"matmul", {{"m", size}, {"n", size}, {"k", size}}}),
          "b580", device};
}

HistoryEntry entryOf(const Series &series, const std::string &label,
                     double timeUs, const Config &config = {{"wg_m", 32}}) {
  return {{.series = series,
           .config = config,
           .timeUs = timeUs,
           .recorded = timestamp()},
          label};
}

TEST(Search, TheKnobThatSetsTheTimeComesFirst) {
  std::vector<Trial> trials;
  for (int64_t i = 0; i < 24; ++i)
    trials.push_back({.config = {{"fixed", 1},
                                 {"idle", i % 3},
                                 {"real", i % 2},
                                 {"unique", i}},
                      .timeUs = 10 + 10 * (i % 2)});
  std::vector<KnobEffect> effects = knobEffects(trials);
  ASSERT_EQ(effects.size(), 3);
  EXPECT_EQ(effects[0].knob, "real");
  EXPECT_NEAR(effects[0].share, 1, 1e-9);
  EXPECT_EQ(effects[1].share, 0);
}

TEST(Search, KnobsThatMoveTogetherShareOneEffect) {
  std::vector<Trial> trials;
  for (int64_t i = 0; i < 24; ++i)
    trials.push_back(
        {.config = {{"a", i % 2}, {"b", 8 * (i % 2)}, {"c", i % 3}},
         .timeUs = (10 + 10 * (i % 2)) * (i % 3 == 0 ? 1.3 : 1)});
  std::vector<KnobEffect> effects = knobEffects(trials);
  ASSERT_EQ(effects.size(), 3);
  EXPECT_THAT(effects[0].confounded, testing::ElementsAre("b"));
  EXPECT_EQ(effects[1].knob, "c");
  EXPECT_NEAR(effects[0].share + effects[1].share, 1, 0.01);
  EXPECT_EQ(effects[2].share, 0);

  trials.resize(8);
  EXPECT_EQ(knobEffects(trials).at(0).share, 0);
}

TEST(Search, FailuresThatDifferInNumbersAreOne) {
  std::vector<FailureGroup> groups =
      groupFailures({{.status = Status::Crash, .reason = "signal 11\nframe"},
                     {.status = Status::WrongResult, .reason = "C[3] is -1.5"},
                     {.status = Status::WrongResult, .reason = "C[40] is 7"},
                     {.status = Status::Ok}});
  ASSERT_EQ(groups.size(), 2);
  EXPECT_EQ(groups[0].count, 2);
  EXPECT_EQ(groups[1].example, "signal 11");
}

TEST(KernelData, OnlyAKnownGpuHasAPeak) {
  auto workOf = [](const Series &series) {
    return workData(*tryBind(series), series);
  };
  Series series = seriesOf(64);
  EXPECT_EQ(workOf(series)["operations"], 2 * 64 * 64 * 64);
  EXPECT_EQ(workOf(series)["bytes"], 64 * 64 * (2 + 2 + 4));
  EXPECT_EQ(workOf(series)["peakOps"], findTarget("b580").peakOps(2));
  EXPECT_FALSE(workOf(seriesOf(64, cpuDevice())).contains("peakOps"));
  series.target = "from-a-file";
  EXPECT_FALSE(workOf(series).contains("peakOps"));
}

TEST(KernelData, SubgroupsCoverTheWorkgroupsTileOnce) {
  auto kernel = tryBind(seriesOf(512));
  Space space = buildSpace(*kernel).space;
  Shuffle shuffle(space.size(), 1);
  for (int i = 0; i < 30; ++i) {
    Config config = kernel->toConfig(space.at(*shuffle.next()));
    Json workgroup = layoutData(*kernel, config)["workgroup"];
    EXPECT_EQ(workgroup["tile"], Json({config["wg_m"], config["wg_n"]}));
    EXPECT_EQ(workgroup["owners"].size(), config["wg_m"] / config["sg_m"] *
                                              config["wg_n"] / config["sg_n"]);
  }
  EXPECT_TRUE(layoutData(*kernel, {{"wg_m", 32}}).is_null());
}

class Site : public testing::Test {
protected:
  Json overview() {
    Json found;
    emitSiteData(path, {}, [&](const std::string &name, const Json &data) {
      if (name == "overview")
        found = data;
    });
    return found;
  }

  TemporaryFolder folder;
  std::string path = folder / "a.db";
  std::unique_ptr<Database> database = Database::openToWrite(path);
};

TEST_F(Site, TracksHoldWhatWasStored) {
  HistoryEntry entry = entryOf(seriesOf(64), "a", 5);
  entry.trial.timeUs.reset();
  entry.trial.samplesUs = {1e-7, 4, 5.25, 6, 1e21};
  entry.trial.binary = BinaryInfo{.spillBytes = 64};
  entry.trial.tools = {{"llvm", "22"}};
  database->add(entry);
  database->add(entryOf(seriesOf(64), "b", 7));
  database->add(entryOf(seriesOf(64, cpuDevice()), "b", 9));
  database->add(Acceptance{seriesOf(64), entry.trial.config, "b"});

  std::vector<Track> tracks = readTracks(path, [](const Series &series) {
    return series.device == modelDevice();
  });
  ASSERT_EQ(tracks.size(), 1);
  ASSERT_EQ(tracks[0].runs.size(), 2);
  const HistoryRun &run = tracks[0].runs[0];
  EXPECT_EQ(run.timeUs, 5.25);
  EXPECT_EQ(run.samples, 5);
  EXPECT_EQ(run.spread, toRun(entry).spread);
  EXPECT_EQ(run.binary, entry.trial.binary);
  EXPECT_EQ(*run.tools, entry.trial.tools);
  EXPECT_EQ(tracks[0].runs[1].samples, 0);
  EXPECT_TRUE(tracks[0].accepted.contains("b"));
}

TEST_F(Site, AFamilyOfALaterReleaseIsStillListed) {
  database->add(entryOf({{"later"}, "b580", modelDevice()}, "a", 5));
  Json row = overview()["rows"][0];
  EXPECT_THAT(row["problem"].get<std::string>(), HasSubstr("later"));
  EXPECT_EQ(row["timeUs"], 5);
}

TEST_F(Site, ARowShowsItsWorstConfig) {
  for (auto [label, timeUs] : {std::pair("a", 10), std::pair("b", 20)}) {
    database->add(entryOf(seriesOf(64), label, timeUs));
    database->add(entryOf(seriesOf(64), label, 10, {{"wg_m", 64}}));
  }
  EXPECT_EQ(overview()["rows"][0]["finding"]["verdict"], "regressed");
}

TEST_F(Site, ARowHasTheWinnerOfLookupAndItsOwnVerdict) {
  Series series = seriesOf(256, {DeviceId::Gpu, "opencl:GPU", "8086:e20b"});
  auto kernel = tryBind(series);
  Space space = buildSpace(*kernel).space;
  Config first = kernel->toConfig(space.at(0));
  Config second = kernel->toConfig(space.at(1));
  Config illegal = first;
  illegal["k_tile"] = 7;
  auto tune = [&](const Config &config, double timeUs) {
    Trial trial = entryOf(series, "", timeUs, config).trial;
    trial.verification = "made up";
    database->add(trial);
  };
  tune(first, 10);
  database->add(entryOf(series, "a", 10, first));
  database->add(entryOf(series, "b", 20, first));

  tune(illegal, 1);
  Json row = overview()["rows"][0];
  EXPECT_EQ(row["config"], Json(first));
  EXPECT_EQ(row["timeUs"], 20);
  EXPECT_EQ(row["finding"]["verdict"], "regressed");

  tune(second, 5);
  row = overview()["rows"][0];
  EXPECT_EQ(row["config"], Json(second));
  EXPECT_EQ(row["timeUs"], 5);
  EXPECT_FALSE(row.contains("finding"));
  EXPECT_EQ(row["others"][0]["finding"]["verdict"], "regressed");
}

TEST_F(Site, LinksOutliveNewProblems) {
  database->add(entryOf(seriesOf(64), "a", 5));
  std::string id = overview()["rows"][0]["id"];
  database->add(entryOf(seriesOf(32), "a", 5));
  EXPECT_EQ(overview()["rows"][1]["id"], id);
}

TEST_F(Site, WritingAgainRemovesOnlyItsOwnStaleFiles) {
  database->add(entryOf(seriesOf(64), "</script>", 5));
  writeSite(path, {}, folder / "site");
  std::string files = folder / "site/xetune-files/";
  EXPECT_THAT(readFile(files + "data-overview.js"),
              HasSubstr("\\u003c/script>"));
  EXPECT_THAT(readFile(files + "data-overview.js"), Not(HasSubstr("<")));
  writeFile(files + "data-series-0.js", "");
  writeFile(files + "notes.txt", "");
  writeSite(path, {}, folder / "site");
  EXPECT_FALSE(std::filesystem::exists(files + "data-series-0.js"));
  EXPECT_TRUE(std::filesystem::exists(files + "notes.txt"));
}

} // namespace
} // namespace xetune
