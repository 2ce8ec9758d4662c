#include "db/storage/Database.h"
#include "codegen/system/Files.h"
#include "db/storage/Schema.h"
#include "tests/Support.h"

#include <gmock/gmock.h>

#include <random>

namespace xetune {
using namespace testing;

class Stored : public Test {
protected:
  Trial trial(int64_t id, double time, Status status = Status::Ok) const {
    return {series,
            {{"id", id}},
            status,
            "'; DROP TABLE trials; --",
            time,
            {time, time + 1},
            "cpu, in full",
            "hash",
            BinaryInfo{64, 0, 256, LoopMix{32, 3, 2, 0, 1, 9}},
            {{"llvm", "22"}},
            timestamp()};
  }

  Comparison comparison(const Shape &winnerFirst) const {
    Comparison result{series, {}, {}, timestamp()};
    for (int64_t id : winnerFirst)
      result.entrants.push_back({{{"id", id}}, 50, {50}});
    return result;
  }

  int64_t winnerOf(const std::vector<Record> &records) {
    auto database = Database::openToWrite(folder / std::to_string(files++));
    for (const Record &record : records)
      database->add(record);
    auto winner = database->winner(series);
    return winner ? winner->trial.config.at("id") : 0;
  }

  static std::vector<Record> recordsOf(const std::string &file) {
    std::vector<Record> all;
    Database::openToRead(file)->forEachRecord(
        [&](const Record &record) { all.push_back(record); });
    return all;
  }

  Series series{
      gemm(64, 64, 64), "b580", {DeviceId::Gpu, "opencl:Arc", "8086:e20b"}};
  TemporaryFolder folder;
  std::string path = folder / "results.db";
  int files = 0;
};

TEST_F(Stored, EveryKindOfRecordComesBackWholeAndOnce) {
  std::vector<Record> records = {
      trial(1, 0.1),
      comparison({1}),
      HistoryEntry{trial(1, 2), "v1"},
      Acceptance{series, {{"id", 1}}, "v1"},
      Suggestion{series.problem, "b580", {{"id", 2}}},
      Naming{series.problem, "q_proj"}};
  auto database = Database::openToWrite(path);
  for (const Record &record : records) {
    EXPECT_TRUE(database->add(record));
    EXPECT_FALSE(database->add(record));
  }
  EXPECT_TRUE(recordsOf(path) == records);
}

TEST_F(Stored, OnlyAVerifiedTrialWins) {
  Trial unverified = trial(2, 1);
  unverified.verification.clear();
  EXPECT_EQ(winnerOf({trial(1, 9), unverified, trial(3, 1, Status::WrongResult),
                      trial(4, 5)}),
            4);
  EXPECT_EQ(winnerOf({trial(1, 9), trial(1, 9, Status::Crash)}), 0);
}

TEST_F(Stored, AWinnerLosesOnlyHeadToHeadInAnyOrderOfMerging) {
  std::vector<Record> records = {trial(1, 10), trial(2, 11), comparison({2, 1}),
                                 trial(3, 1)};
  EXPECT_EQ(winnerOf(records), 2);
  records.emplace_back(comparison({3, 1}));
  EXPECT_EQ(winnerOf(records), 2);
  records.emplace_back(comparison({3, 2}));
  std::mt19937 random(1);
  for (int i = 0; i < 5; ++i) {
    EXPECT_EQ(winnerOf(records), 3);
    std::ranges::shuffle(records, random);
  }
}

TEST_F(Stored, AFailedTransactionLeavesNothing) {
  auto database = Database::openToWrite(path);
  EXPECT_THROW(database->transaction([&] {
    database->add(trial(1, 1));
    throw InputError("bad line");
  }),
               InputError);
  EXPECT_THAT(recordsOf(path), IsEmpty());
}

TEST_F(Stored, OtherFilesAreRefusedUntouched) {
  auto expectRefused = [&](const char *reason) {
    std::string before = readFile(path);
    EXPECT_THAT([&] { Database::openToWrite(path); },
                ThrowsMessage<InputError>(HasSubstr(reason)));
    EXPECT_THAT([&] { Database::openToRead(path); },
                ThrowsMessage<InputError>(HasSubstr(reason)));
    EXPECT_EQ(readFile(path), before);
    std::remove(path.c_str());
  };
  writeFile(path, "problems: []\n");
  expectRefused("not a database");
  Connection(path, true).executeScript("CREATE TABLE recipes (name)");
  expectRefused("another program's");
  Database::openToWrite(path);
  Connection(path, true).executeScript("PRAGMA user_version = 99");
  expectRefused("newer xetune");
  EXPECT_FALSE(Database::openToRead(path));
}

TEST_F(Stored, FormatOneOpensWhole) {
  Connection(path, true).executeScript(readFile(INPUTS "/format1.sql"));
  auto database = Database::openToWrite(path);
  Series onCpu = database->allSeries().at(0);
  EXPECT_EQ(onCpu.problem, gemm(64, 64, 64));
  EXPECT_EQ(database->trials(onCpu).size(), 3U);
  EXPECT_EQ(database->comparisons(onCpu).size(), 1U);
  auto winner = database->winner(onCpu);
  ASSERT_TRUE(winner);
  EXPECT_TRUE(onTarget(onCpu.problem)->legalPoint(winner->trial.config));
  Connection connection(path, false);
  EXPECT_EQ(formatOf(connection), currentFormat());
}

} // namespace xetune
