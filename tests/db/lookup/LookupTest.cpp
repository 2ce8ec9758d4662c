#include "db/lookup/Lookup.h"

#include "db/encoding/Json.h"
#include "space/Explain.h"
#include "space/Family.h"
#include "space/Ranges.h"
#include "space/Ranking.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <thread>

namespace xetune {
namespace {

namespace fs = std::filesystem;

const DeviceId kGpu = {DeviceId::Gpu, "opencl:B580", "0xe20b"};

Problem gemm(int64_t m, std::map<std::string, Value> keys = {}) {
  keys.insert({{"m", m}, {"n", 256}, {"k", 256}});
  return canonical({"matmul", keys});
}

std::unique_ptr<Kernel> kernelOf(const Problem &problem) {
  return bindKernel(problem, findTarget("b580"));
}

/// Different legal configs for different `i`, which the model rates alike.
Config config(uint64_t i) {
  static const auto kernel = kernelOf(gemm(256));
  static const std::vector<Ranked> best =
      bestConfigs(buildSpace(*kernel).space, modelCost(*kernel), 32);
  return kernel->toConfig(best.at(i).point);
}

Trial trial(uint64_t i, double timeUs, const DeviceId &device = kGpu,
            const Problem &problem = gemm(256)) {
  return {.series = {problem, "b580", device},
          .config = config(i),
          .timeUs = timeUs,
          .samplesUs = {timeUs, 1e-7, 1.0 / 3},
          .verification = "in full",
          .tools = builtInTools(),
          .recorded = timestamp()};
}

class LookupTest : public testing::Test {
protected:
  LookupTest() { fs::create_directories(folder); }
  ~LookupTest() override { fs::remove_all(folder); }

  void store(const std::vector<Record> &records,
             const std::string &where = "") {
    auto database = Database::openToWrite(where.empty() ? path : where);
    database->transaction([&] {
      for (const Record &record : records)
        database->add(record);
    });
  }

  Answer find(const Query &query = {}) {
    return Lookup({path}).find(*kernel, query);
  }
  Config configOf(const Answer &answer) {
    return kernel->toConfig(answer.point);
  }

  const fs::path folder =
      fs::temp_directory_path() / ("xetune-lookup-" + std::to_string(getpid()));
  const std::string path = folder / "own.db";
  const std::unique_ptr<Kernel> kernel = kernelOf(gemm(256));
};

TEST_F(LookupTest, EachSourceOutranksTheOneBefore) {
  EXPECT_EQ(find().source, Answer::Default);
  EXPECT_EQ(find().point, defaultConfig(*kernel));
  EXPECT_FALSE(fs::exists(path));

  store({trial(1, 1, kGpu, gemm(512))});
  EXPECT_EQ(find().source, Answer::Nearest);
  EXPECT_EQ(find().timeUs, std::nullopt);

  store({trial(2, 2, modelDevice())});
  EXPECT_EQ(find().source, Answer::Estimated);

  Trial best = trial(3, 30);
  store({best, trial(4, 40)});
  Answer answer = find();
  EXPECT_EQ(answer.source, Answer::Measured);
  EXPECT_EQ(configOf(answer), best.config);
  EXPECT_EQ(answer.timeUs, 30);
  EXPECT_EQ(answer.trial.value().series, best.series);
  EXPECT_EQ(*answer.trial.value().tools, best.tools);
  EXPECT_FALSE(answer.stale);
}

TEST_F(LookupTest, NeverTakesAnotherDevicesTime) {
  Trial otherTarget = trial(1, 1);
  otherTarget.series.target = "max1100";
  store({otherTarget, trial(2, 1, {DeviceId::Cpu, "cpu", "another CPU"}),
         trial(3, 1, {DeviceId::Other, "opencl:a CPU runtime"}),
         trial(4, 9, cpuDevice())});
  EXPECT_EQ(find().source, Answer::Default);
  EXPECT_EQ(configOf(find({cpuDevice()})), config(4));

  store({trial(5, 1)});
  EXPECT_EQ(find({DeviceId{DeviceId::Gpu, kGpu.name, "0xffff"}}).timeUs,
            std::nullopt);
}

TEST_F(LookupTest, NeverTakesAFailedOrUnverifiedTrial) {
  Trial wrong = trial(1, 1);
  wrong.status = Status::WrongResult;
  Trial unverified = trial(2, 1);
  unverified.verification.clear();
  store({wrong, unverified, Suggestion{gemm(256), "b580", config(3)}});
  EXPECT_EQ(find().source, Answer::Default);
}

TEST_F(LookupTest, PassesOverAWinnerThatIsIllegalToday) {
  for (Config change : {Config{{"sg_m", 7}}, Config{{"a_later_knob", 1}},
                        Config{{"wg_m", INT64_MAX}}}) {
    fs::remove(path);
    Trial illegal = trial(1, 1);
    change.merge(illegal.config);
    illegal.config = change;
    store({illegal});
    EXPECT_EQ(find().timeUs, std::nullopt);
    EXPECT_TRUE(find().skippedIllegal);
    EXPECT_TRUE(kernel->violations(find().point).empty());

    store({trial(2, 2)});
    EXPECT_EQ(configOf(find()), config(2));
    EXPECT_TRUE(find().skippedIllegal);
  }
}

TEST_F(LookupTest, AConfigFromBeforeAKnobHasItsNeutralValue) {
  Trial old = trial(1, 1);
  old.config.erase("wg_swizzle");
  old.tools["lowering"] = "earlier";
  store({old});
  EXPECT_EQ(configOf(find()).at("wg_swizzle"), 1);
  EXPECT_TRUE(find().stale);
}

TEST_F(LookupTest, PrefersTheCacheModeAskedFor) {
  Trial warm = trial(1, 1);
  warm.series.cache = CacheMode::Warm;
  store({warm});
  EXPECT_EQ(configOf(find()), config(1));
  store({trial(2, 2)});
  EXPECT_EQ(configOf(find()), config(2));
  EXPECT_EQ(configOf(find({.cache = CacheMode::Warm})), config(1));
}

TEST_F(LookupTest, NearestKeepsToTheKindAndPrefersMeasurements) {
  store({trial(1, 1, kGpu, gemm(264, {{"dtype", "bf16"}})),
         trial(2, 1, kGpu, gemm(264, {{"transpose_b", true}})),
         trial(3, 1, cpuDevice(), gemm(264)), trial(4, 1, kGpu, gemm(4096)),
         trial(5, 1, modelDevice(), gemm(384)), trial(6, 1, kGpu, gemm(384))});
  EXPECT_EQ(find().trial.value().config, config(6));
}

TEST_F(LookupTest, NearestIsLegalAndNeverMuchSlowerThanTheDefault) {
  std::mt19937_64 random(1);
  auto anyGemm = [&] {
    auto size = [&] { return int64_t(1 + random() % (2 << random() % 12)); };
    return kernelOf(gemm(size(), {{"n", size()}, {"k", size()}}));
  };
  for (int i = 0; i < 8; ++i) {
    auto tuned = anyGemm();
    Trial winner = trial(0, 1, kGpu, tuned->problem);
    winner.config = tuned->toConfig(defaultConfig(*tuned));
    store({winner});
  }
  Lookup lookup({path});
  std::set<Answer::Source> sources;
  for (int i = 0; i < 40; ++i) {
    auto other = anyGemm();
    SCOPED_TRACE(describe(other->problem));
    Answer answer = lookup.find(*other);
    sources.insert(answer.source);
    EXPECT_TRUE(buildSpace(*other).space.contains(answer.point));
    EXPECT_LE(other->estimate(answer.point).timeUs,
              1.1 * other->estimate(defaultConfig(*other)).timeUs);
  }
  EXPECT_EQ(sources, (std::set{Answer::Nearest, Answer::Default}));
}

TEST_F(LookupTest, AnEstimatedNeighbourGetsCreditOnlyAsItWasCompiled) {
  auto cost = modelCost(*kernel);
  double least = cost(defaultConfig(*kernel));
  Ranked slower = bestOfBlocks(buildSpace(*kernel).space, cost, 8).back();
  ASSERT_GT(slower.cost, least);
  ASSERT_LT(slower.cost, 1.007 * least);
  Trial winner = trial(0, 2, modelDevice(), gemm(264));
  winner.config = kernel->toConfig(slower.point);
  winner.config["retired_knob"] = 1;
  store({winner});
  EXPECT_EQ(find().source, Answer::Default);
  winner.config.erase("retired_knob");
  winner.timeUs = 1;
  store({winner});
  EXPECT_EQ(find().source, Answer::Nearest);
}

TEST_F(LookupTest, AFartherNeighbourServesWhereTheNearestWouldHarm) {
  auto layer = [](int64_t m) { return gemm(m, {{"n", 2048}, {"k", 1024}}); };
  auto tune = [&](int64_t m, int64_t like) {
    Trial winner = trial(0, 1, kGpu, layer(m));
    auto model = kernelOf(layer(like));
    winner.config = model->toConfig(defaultConfig(*model));
    store({winner});
  };
  auto wanted = kernelOf(layer(2048));
  tune(2000, 1);
  Answer alone = Lookup({path}).find(*wanted);
  EXPECT_EQ(alone.source, Answer::Default);
  EXPECT_EQ(alone.point, defaultConfig(*wanted));
  tune(8192, 2048);
  EXPECT_EQ(Lookup({path}).find(*wanted).trial.value().series.problem,
            layer(8192));
}

TEST_F(LookupTest, ASiblingsWinnerIsANeighbourAndNoMeasurement) {
  store({trial(1, 1)});
  Answer answer =
      Lookup({path}).find(*bindKernel(gemm(256), findTarget("b60")));
  EXPECT_EQ(answer.source, Answer::Nearest);
  EXPECT_EQ(configOf(answer), config(1));
  EXPECT_EQ(answer.trial.value().series.target, "b580");
  EXPECT_EQ(answer.timeUs, std::nullopt);
}

TEST_F(LookupTest, AnEstimateIsStaleUnderAnotherTargetFile) {
  store({trial(1, kernel->estimate(kernel->toPoint(config(1))).timeUs,
               modelDevice())});
  EXPECT_FALSE(find().stale);
  Target edited = kernel->target;
  edited.launchUs += 1;
  EXPECT_TRUE(Lookup({path}).find(*bindKernel(gemm(256), edited)).stale);
}

/// The cost model rates the table's kernels alike, so only their times tell.
TEST_F(LookupTest, FewerKernelsAreChosenByTheirTrials) {
  Problem range = gemm(256, {{"m", "250..256"}});
  for (uint64_t faster : {1, 2}) {
    fs::remove(path);
    Dispatch table{.series = {range, "b580", kGpu},
                   .table = {{250, 252, config(1)}, {253, 256, config(2)}},
                   .tools = builtInTools(),
                   .recorded = timestamp()};
    for (auto [size, serving] : {std::pair(250, 1U), std::pair(256, 2U)}) {
      table.timesUs[size] = 10;
      for (uint64_t i : {1, 2})
        store({trial(i,
                     i == serving  ? 10
                     : i == faster ? 11
                                   : 20,
                     kGpu, pinnedAt(range, size))});
    }
    store({table});
    Answer answer = Lookup({path}).find(*kernelOf(range), {.kernels = 1});
    EXPECT_EQ(answer.source, Answer::Measured);
    EXPECT_EQ(answer.dispatch, (DispatchTable{{250, 256, config(faster)}}));
    EXPECT_EQ(answer.timeUs, faster == 2 ? 10 : 11);
  }
}

TEST_F(LookupTest, APlainSizeHasItsRangesKernelUntilItIsTuned) {
  store({});
  Lookup lookup({path});
  EXPECT_EQ(lookup.find(*kernel).source, Answer::Default);
  store({Dispatch{.series = {gemm(256, {{"m", "1..300"}}), "b580", kGpu},
                  .table = {{1, 255, config(1)}, {256, 300, config(2)}},
                  .timesUs = {{1, 1}, {256, 2}, {300, 3}},
                  .tools = builtInTools(),
                  .recorded = timestamp()}});
  Answer answer = lookup.find(*kernel);
  EXPECT_EQ(answer.source, Answer::Measured);
  EXPECT_EQ(configOf(answer), config(2));
  EXPECT_EQ(answer.timeUs, std::nullopt);
  EXPECT_EQ(configOf(lookup.find(*kernelOf(gemm(1)))), config(1));
  EXPECT_EQ(lookup.find(*kernelOf(gemm(301))).source, Answer::Default);
  store({trial(3, 9)});
  EXPECT_EQ(configOf(lookup.find(*kernel)), config(3));
}

TEST_F(LookupTest, TheFirstLayerWinsWithinASource) {
  std::string shipped = folder / "shipped.db";
  store({trial(1, 1)}, shipped);
  store({trial(2, 1, modelDevice())});
  Lookup lookup({path, folder / "absent.db", shipped});
  EXPECT_EQ(configOf(lookup.find(*kernel)), config(1));
  store({trial(3, 99)});
  EXPECT_EQ(configOf(lookup.find(*kernel)), config(3));
}

TEST_F(LookupTest, ReadsRowsThatAnotherToolReformatted) {
  Trial stored = trial(1, 1);
  store({stored});
  Connection(path, true)
      .execute("UPDATE trials SET config = ?, samples_us = ?",
               Json(stored.config).dump(2), Json(stored.samplesUs).dump(2));
  EXPECT_EQ(find().trial.value().config, stored.config);
  EXPECT_EQ(*find().trial.value().tools, stored.tools);

  Connection(path, true).execute("UPDATE trials SET config = '{\"wg_m\":'");
  EXPECT_THROW(find(), InputError);
}

TEST_F(LookupTest, ABrokenDatabaseIsAnError) {
  std::ofstream(path) << "problems: []\n";
  EXPECT_THROW(find(), InputError);
}

TEST_F(LookupTest, NeedsNoWriteAccess) {
  store({trial(1, 1)});
  fs::permissions(path, fs::perms(0444));
  fs::permissions(folder, fs::perms(0555));
  // Root may write anywhere, so a child that is someone else does the lookup.
  auto lookUpAsNobody = [&] {
    constexpr uid_t kNobody = 65534;
    bool restricted = getuid() != 0 || setuid(kNobody) == 0;
    std::_Exit(restricted && find().source == Answer::Measured ? 0 : 1);
  };
  EXPECT_EXIT(lookUpAsNobody(), testing::ExitedWithCode(0), "");
  fs::permissions(folder, fs::perms(0755));
}

TEST_F(LookupTest, ThreadsSeeWholeAnswersWhileATunerWrites) {
  constexpr int kTrials = 30;
  store({trial(0, 100)});
  Lookup lookup({path});
  std::atomic<bool> done = false;
  auto read = [&] {
    for (double last = 100; !done; std::this_thread::yield()) {
      Answer answer = lookup.find(*kernel);
      ASSERT_LE(answer.timeUs.value(), last);
      last = answer.timeUs.value();
      ASSERT_EQ(configOf(answer), config(uint64_t(100 - last)));
    }
  };
  std::jthread first(read);
  std::jthread second(read);
  for (int i = 1; i <= kTrials; ++i)
    EXPECT_NO_THROW(store({trial(i, 100 - i)}));
  done = true;
  EXPECT_EQ(lookup.find(*kernel).timeUs, 100 - kTrials);
}

} // namespace
} // namespace xetune
