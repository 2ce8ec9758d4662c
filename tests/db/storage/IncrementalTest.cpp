// What a database works out as records and shards arrive one at a time.
#include "codegen/system/Files.h"
#include "db/storage/Database.h"
#include "db/storage/Shards.h"
#include "tests/Support.h"

#include <gmock/gmock.h>

#include <random>

namespace xetune {
using namespace testing;

TEST(Incremental, TheStoredWinnerIsAlwaysTheDerivedOne) {
  TemporaryFolder folder;
  auto database = Database::openToWrite(folder / "x.db");
  std::mt19937 random(1);
  for (int64_t size = 1; size <= 20; ++size) {
    Series series{gemm(size, 8, 8), "b580", cpuDevice()};
    std::vector<Record> records;
    auto config = [&] { return Config{{"id", random() % 12}}; };
    auto time = [&] { return double(1 + random() % 6); };
    for (int i = 0; i < 16; ++i) {
      if (random() % 5 == 0)
        records.emplace_back(Comparison{
            series, {{config(), time()}, {config(), time()}}, {}, timestamp()});
      else if (random() % 5 == 0)
        records.emplace_back(Trial{.series = series,
                                   .config = config(),
                                   .status = Status::Crash,
                                   .recorded = timestamp()});
      else
        records.emplace_back(Trial{.series = series,
                                   .config = config(),
                                   .timeUs = time(),
                                   .verification = "cpu",
                                   .recorded = timestamp()});
    }
    std::ranges::shuffle(records, random);
    for (const Record &record : records) {
      database->add(record);
      std::vector<Standing> derived = database->standings(series);
      std::optional<Standing> stored = database->winner(series);
      ASSERT_EQ(stored.has_value(), !derived.empty());
      ASSERT_TRUE(!stored || (stored->trial == derived[0].trial &&
                              stored->timeUs == derived[0].timeUs));
    }

    auto isEven = [](const Config &each) { return each.at("id") % 2 == 0; };
    std::vector<Standing> even = database->standings(series);
    std::erase_if(even, [&](auto &each) { return !isEven(each.trial.config); });
    std::vector<Standing> leaders =
        database->leaders(series, database->comparisons(series), 3, isEven);
    ASSERT_EQ(leaders.size(), std::min<size_t>(even.size(), 3));
    for (size_t i = 0; i < leaders.size(); ++i) {
      EXPECT_EQ(leaders[i].trial, even[i].trial);
      EXPECT_EQ(leaders[i].timeUs, even[i].timeUs);
    }

    std::vector<Trial> newest;
    database->forEachNewest(series,
                            [&](const Trial &each) { newest.push_back(each); });
    EXPECT_EQ(newest, newestPerConfig(database->trials(series)));
  }
}

TEST(Incremental, FormatOneGainsShardsAndKeepsItsTrials) {
  TemporaryFolder folder;
  std::string path = folder / "old.db";
  Connection(path, true).executeScript(readFile(INPUTS "/format1.sql"));
  std::string before = readFile(path);
  EXPECT_THAT(readShardMarks(path), IsEmpty());
  EXPECT_EQ(readFile(path), before);

  auto database = Database::openToWrite(path);
  ShardMark begun{"run", {1, 2}, false, timestamp()};
  ShardMark finished{"run", {1, 2}, true, timestamp()};
  ShardMark other{"other run", {2, 2}, true, timestamp()};
  addShardMarks(path, {finished, begun, other});
  std::vector<ShardGap> gaps = shardGaps({begun}, readShardMarks(path));
  ASSERT_EQ(gaps.size(), 1U);
  EXPECT_EQ(toString(gaps[0].shard), "2/2");
  EXPECT_FALSE(gaps[0].begun);
  EXPECT_EQ(database->trials(database->allSeries().at(0)).size(), 3U);
}

} // namespace xetune
