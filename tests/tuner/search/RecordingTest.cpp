#include "tuner/search/Recording.h"
#include "space/Text.h"
#include "tuner/search/Csv.h"

#include <gmock/gmock.h>

namespace xetune {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

auto refusedWith(const std::string &message) {
  return testing::ThrowsMessage<InputError>(HasSubstr(message));
}

TEST(Csv, UnquotesCellsAndCountsTheLinesInThem) {
  CsvTable table =
      parseCsv("a,b\r\n\"x,\r\n\"\"y\"\"\", 2 \r\n\r\n3,\r\n", "f");
  ASSERT_EQ(table.rows.size(), 2U);
  EXPECT_THAT(table.rows[0].cells, ElementsAre("x,\n\"y\"", "2"));
  EXPECT_THAT(table.rows[1].cells, ElementsAre("3", ""));
  EXPECT_EQ(table.rows[1].line, 5U);
}

TEST(Csv, FindsColumnsAndNumbersOrSaysWhere) {
  CsvTable table = parseCsv("a,b\n1e3,2x\n", "f");
  EXPECT_EQ(table.number(table.rows[0], table.column("a")), 1000);
  EXPECT_THAT([&] { table.column("c"); }, refusedWith("f:1: no column"));
  EXPECT_THAT([&] { table.number(table.rows[0], 1); },
              refusedWith("f:2: b is '2x'"));
}

TEST(Recording, EverySpellingOfACsvGivesTheCleanResult) {
  Recording clean =
      parseRecording("x,y,time_ms\n8,0,2.5\n16,0,\n16,1,1\n", "f");
  EXPECT_EQ(clean.optimum, 1);
  EXPECT_EQ(clean.times.at({8, 0}), 2.5);
  EXPECT_EQ(clean.times.at({16, 0}), std::nullopt);
  for (const char *text :
       {"\xEF\xBB\xBFx,y,time_ms\r\n8,0,2.5\r\n16,0,\r\n16,1,1\r\n",
        "x,y,time_ms\r8,0,2.5\r16,0,\r16,1,1",
        "\"x\",\"y\",\"time_ms\"\n\"8\",0,\"2.5\"\n16,0,\"\"\n16,1,1\n",
        "\nx, y, Time (ms)\n\n8.0, 0, 25e-1\n16, 0, \n16, +1, 1\n,,\n",
        "x;y;time_ms;\n8;0;2.5;\n16;0;;\n16;1;1;\n",
        "x\ty\ttime_ms\n8\t0\t2.5\n16\t0\t\n16\t1\t1\n",
        "time,x,gpu,y\n1,16,a,1\n2.5,8,a,0\n,16,a,0\n1,16,a,1\n"}) {
    Recording other = parseRecording(text, "f");
    EXPECT_EQ(other.times, clean.times) << text;
    ASSERT_EQ(other.space.size(), 3U) << text;
    EXPECT_EQ(other.space.at(0), clean.space.at(0)) << text;
  }
}

TEST(Recording, NumbersTextAndFractionsInTheirOrder) {
  Recording recording =
      parseRecording("order,share,time\nrow,10,1\ncolumn,9.5,2\n", "f");
  EXPECT_EQ(recording.times.at({2, 2}), 1);
  EXPECT_EQ(recording.times.at({1, 1}), 2);
}

TEST(Recording, RefusesABadCsvWithItsLine) {
  for (auto [text, message] :
       std::initializer_list<std::pair<const char *, const char *>>{
           {"", "f:1: the file is empty"},
           {"x,time\n", "f: no config has a time"},
           {"x,time\n1,\n", "f: no config has a time"},
           {"x,speed\n1,2\n", "f:1: exactly one column must hold the time"},
           {"x,time,time_ms\n1,2,3\n", "f:1: exactly one column"},
           {"time\n1\n", "f:1: there is no parameter"},
           {",x,time\n0,1,2\n", "f:1: column 1 has no name"},
           {"x,x,time\n0,1,2\n", "f:1: two columns are named 'x'"},
           {"x,time\n1,2\n3\n",
            "f:3: the header has 2 cells, but the row has 1"},
           {"x,time\n1,2,5\n",
            "f:2: the header has 2 cells, but the row has 3"},
           {"x,time\n1,2\n\"3,4\n", "f:3: a quote is never closed"},
           {"x,time\n\"1\"2,3\n", "f:2: text follows a closing quote"},
           {"x,time\n,2\n", "f:2: x is empty"},
           {"x,time\n1,nan\n", "f:2: time is 'nan'"},
           {"x,time\n1,0\n", "f:2: time is '0'"},
           {"x;time\n1;2,5\n", "f:2: time is '2,5'"},
           {"x,time\n1,2\n2,2\n1,3\n",
            "f:4: the same config has another time at f:2"}})
    EXPECT_THAT([&] { parseRecording(text, "f"); }, refusedWith(message));
}

TEST(Recording, RefusesMoreParametersThanAPointHolds) {
  std::vector<RecordedRow> rows = {{"", Words(33, "0"), 1},
                                   {"", Words(33, "1"), 2}};
  EXPECT_THAT([&] { makeRecording(rows, "f"); }, refusedWith("more than 32"));
}

TEST(T4, ReadsTimesAndFailuresAndSkipsIllegalConfigs) {
  Recording recording = parseRecording(R"({"metadata": {"a": {"b": 1}},
    "results": [
      {"configuration": {"x": 1}, "invalidity": "correct",
       "measurements": [{"name": "GB/s", "value": 9}, {"name": "time", "value": 4}]},
      {"configuration": {"x": 2}, "times": {"runtimes": [2, 3, 9]}},
      {"configuration": {"x": 3}, "invalidity": "compile"},
      {"configuration": {"x": 4}, "measurements": [{"name": "time", "value": "Failed"}]},
      {"configuration": {"x": 5}, "invalidity": "constraints"}]})",
                                       "f");
  EXPECT_EQ(recording.times,
            parseRecording("x,time\n1,4\n2,3\n3,\n4,\n", "f").times);
}

TEST(T4, RefusesABadFileWithThePlace) {
  std::string good = R"({"configuration": {"x": 1}, "invalidity": "runtime"})";
  for (auto [second, message] :
       std::initializer_list<std::pair<const char *, const char *>>{
           {"\n{]", "f: parse error at line 2"},
           {"7", "f: not a T4 results file"},
           {"{}", "f: results[1]: 'configuration' must be"},
           {R"({"configuration": {"x": 2}})",
            "results[1]: a valid result needs"},
           {R"({"configuration": {"x": 2}, "invalidity": 0})",
            "results[1]: not a T4 result"},
           {R"({"configuration": {"x": 2}, "times": {"runtimes": [-1]}})",
            "results[1]: the time must be positive"},
           {R"({"configuration": {"y": 2}, "invalidity": "runtime"})",
            "results[1]: the parameters are y"}}) {
    std::string text = cat(R"({"results": [)", good, ",", second, "]}");
    EXPECT_THAT([&] { parseRecording(text, "f"); }, refusedWith(message));
  }
  EXPECT_THAT([] { parseRecording("[]", "f.json"); }, refusedWith("not a T4"));
}

} // namespace
} // namespace xetune
