#include "tuner/formats/RecordedSpace.h"
#include "space/Text.h"

#include <gmock/gmock.h>

namespace xetune {
namespace {

using testing::HasSubstr;

auto refusedWith(const std::string &message) {
  return testing::ThrowsMessage<InputError>(HasSubstr(message));
}

Recording parseRecording(const std::string &text,
                         const std::optional<Objective> &objective = {}) {
  InputFile file("f", text);
  return readRecordedSpace(file, objective).recording;
}

TEST(Recording, EverySpellingOfACsvGivesTheCleanResult) {
  Recording clean = parseRecording("x,y,time_ms\n8,0,2.5\n16,0,\n16,1,1\n");
  EXPECT_EQ(clean.optimum, 1);
  EXPECT_EQ(clean.times.at({8, 0}), 2.5);
  EXPECT_EQ(clean.times.at({16, 0}), std::nullopt);
  for (const char *text :
       {"\xEF\xBB\xBFx,y,time_ms\r\n8,0,2.5\r\n16,0,\r\n16,1,1\r\n",
        "x,y,time_ms\r8,0,2.5\r16,0,\r16,1,1",
        "\"x\",\"y\",\"time_ms\"\n\"8\",0,\"2.5\"\n16,0,\"\"\n16,1,1\n",
        "\nx, y, Time (ms)\n\n8.0, 0, 25e-1\n16, 0, \n16, +1, 1\n,,\n",
        "x;y;time_ms;\n8;0;2.5;\n16;0;;\n16;1;1;\n",
        "Run 3\nX;Y;Time [ms];Notes\n8;0;2,5;slow\n16;0;;\n16;1;1;best\n",
        "x\ty\ttime_ms\n8\t0\t2.5\n16\t0\t\n16\t1\t1\n",
        "time,x,gpu,y\n1,16,a,1\n2.5,8,a,0\n,16,a,0\n1,16,a,1\n"}) {
    Recording other = parseRecording(text);
    EXPECT_EQ(other.times, clean.times) << text;
    ASSERT_EQ(other.space.size(), 3U) << text;
    EXPECT_EQ(other.space.at(0), clean.space.at(0)) << text;
  }
}

TEST(Recording, NumbersTextAndFractionsInTheirOrder) {
  Recording recording =
      parseRecording("order,share,time\nrow,10,1\ncolumn,9.5,2\n");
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
           {"x,time\n1,\"2,500\"\n", "f:2: the comma in '2,500'"},
           {"x,time\n\"1,024\",2\n", "f:2: '1' and '024' look like one number"},
           {"x,time\n1,2\n2,2\n1,3\n",
            "f:4: the same config has another time in line 2"}})
    EXPECT_THAT([&] { parseRecording(text); }, refusedWith(message));
}

TEST(Recording, RefusesMoreParametersThanAPointHolds) {
  std::string header;
  for (int i = 0; i < 33; ++i)
    header += cat("p", i, ",");
  std::string text = cat(header, "time\n", join(Strings(34, "1"), ","), "\n",
                         join(Strings(34, "2"), ","));
  EXPECT_THAT([&] { parseRecording(text); }, refusedWith("more than 32"));
}

TEST(T4, ReadsTimesAndFailuresAndSkipsIllegalConfigs) {
  Recording recording = parseRecording(R"({"metadata": {"a": {"b": 1}},
    "results": [
      {"configuration": {"x": 1}, "invalidity": "Correct",
       "measurements": [{"name": "GB/s", "value": 9}, {"name": "time", "value": 4}]},
      {"configuration": {"x": 2}, "times": {"runtimes": [2, 3, 9]}},
      {"configuration": {"x": 3}, "invalidity": "compile"},
      {"configuration": {"x": 4}, "measurements": [{"name": "time", "value": "Failed"}]},
      {"configuration": {"x": 5}, "invalidity": "constraints"}]})");
  EXPECT_EQ(recording.times,
            parseRecording("x,time\n1,4\n2,3\n3,\n4,\n").times);
}

TEST(T4, RefusesABadFileWithThePlace) {
  std::string good = R"({"configuration": {"x": 1}, "invalidity": "runtime"})";
  for (auto [second, message] :
       std::initializer_list<std::pair<const char *, const char *>>{
           {"\n{]", "f:2: this is not valid JSON"},
           {"7", "f:1: a T4 result must be an object"},
           {R"({"configuration": {"x": 2}, "invalidity": "ok"})",
            "f:1: unknown invalidity 'ok'"},
           {"{}", "f:1: 'configuration' must be"},
           {R"({"configuration": {"x": 2}})", "f:1: a valid result needs"},
           {R"({"configuration": {"x": 2}, "invalidity": 0})",
            "f:1: type must be string"},
           {R"({"configuration": {"x": 2}, "times": {"runtimes": [-1]}})",
            "f:1: the time must be positive"},
           {R"({"configuration": {"y": 2}, "invalidity": "runtime"})",
            "f:1: the parameters are y"}}) {
    std::string text = cat(R"({"results": [)", good, ",", second, "]}");
    EXPECT_THAT([&] { parseRecording(text); }, refusedWith(message));
  }
  EXPECT_THAT([] { parseRecording("[]"); },
              refusedWith("neither the 'results'"));
}

std::string resultsWith(const std::string &objectives) {
  auto result = [&](int x, int time, int rate) {
    return cat(R"({"configuration": {"x": )", x, R"(}, "objectives": )",
               objectives, R"(, "times": {"runtimes": [)", time,
               R"(]}, "measurements": [{"name": "score", "value": )", rate,
               R"(}, {"name": "GFLOP/s", "value": )", rate, "}]}");
  };
  return cat(R"({"results": [)", result(1, 1, 2), ",", result(2, 4, 16), "]}");
}

/// The fraction of the optimum that the config with x = 1 reaches.
double fractionOfFirst(const Recording &recording) {
  return recording.optimum / recording.times.at({1}).value();
}

TEST(T4, RanksByTheObjectiveOrRefuses) {
  EXPECT_EQ(fractionOfFirst(parseRecording(resultsWith(R"(["time"])"))), 1);
  EXPECT_EQ(fractionOfFirst(parseRecording(resultsWith(R"(["GFLOP/s"])"))),
            0.125);
  std::string scored = resultsWith(R"(["score"])");
  EXPECT_EQ(fractionOfFirst(parseRecording(
                scored, Objective{.name = "score", .maximize = true})),
            0.125);
  EXPECT_EQ(fractionOfFirst(parseRecording(scored, Objective{.name = "score"})),
            1);
  EXPECT_THAT([&] { parseRecording(scored); },
              refusedWith("the objective is 'score'"));
  EXPECT_THAT([&] { parseRecording(scored, Objective{.name = "power"}); },
              refusedWith("a measurement named 'power'"));
  EXPECT_THAT([] { parseRecording(resultsWith(R"(["time", "score"])")); },
              refusedWith("several objectives"));
}

TEST(T4, ComparesTimesInOneUnit) {
  EXPECT_EQ(fractionOfFirst(parseRecording(R"({"results": [
    {"configuration": {"x": 1}, "measurements": [{"name": "time", "value": 2, "unit": "s"}]},
    {"configuration": {"x": 2}, "measurements": [{"name": "time", "value": 500, "unit": "ms"}]}]})")),
            0.25);
}

TEST(T4, RefusesTheResultsOfSeveralDevices) {
  EXPECT_THAT(
      [] {
        parseRecording(R"({"results": [
    {"configuration": {"x": 1}, "times": {"runtimes": [1]}, "xetune": {"device": "cpu"}},
    {"configuration": {"x": 2}, "times": {"runtimes": [2]}, "xetune": {"device": "card"}}]})");
      },
      refusedWith("f:3: this result is of another problem"));
}

const std::string kCacheEntries = R"("cache": {
  "1,row": {"x": 1, "y": "row", "time": 4, "times": [4, 4], "GB/s": 8},
  "2,row": {"x": 2, "y": "row", "time": "InvalidConfig"},
  "3,row": {"x": 3, "y": "row", "time": "CompilationFailedConfig"},
  "4,row": {"x": 4, "y": "row", "time": 1, "times": [1, 1], "GB/s": 4})";

TEST(KernelTunerCache, IsReadWhetherOrNotItsRunEnded) {
  auto expected = parseRecording("x,time\n1,4\n3,\n4,1\n").times;
  std::string header =
      R"({"tune_params_keys": ["x", "y"], "objective": "time", )";
  for (const std::string &text :
       {header + kCacheEntries + "}\n}", header + kCacheEntries + ",",
        header + kCacheEntries, "{" + kCacheEntries + "}}"})
    EXPECT_EQ(parseRecording(text).times, expected) << text;
}

TEST(KernelTunerCache, RanksByItsObjective) {
  auto cache = [](const char *objective) {
    return cat("{", kCacheEntries, R"(}, "objective": ")", objective, "\"}");
  };
  EXPECT_EQ(fractionOfFirst(parseRecording(cache("time"))), 0.25);
  EXPECT_EQ(fractionOfFirst(parseRecording(cache("GB/s"))), 1);
  EXPECT_THAT([&] { parseRecording(cache("energy")); },
              refusedWith("f:2: a config needs a number for 'energy'"));
}

} // namespace
} // namespace xetune
