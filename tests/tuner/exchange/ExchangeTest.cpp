#include "tuner/exchange/Exchange.h"

#include "space/Family.h"
#include "space/Text.h"
#include "tuner/exchange/IsoTime.h"
#include "tuner/exchange/RecordJson.h"

#include <gmock/gmock.h>

namespace xetune {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using testing::ThrowsMessage;
using Records = std::vector<Record>;

const Problem kGemm = canonical({"matmul", {{"m", 64}, {"n", 64}, {"k", 64}}});
const Config kConfig = {
    {"wg_m", 32},        {"wg_n", 32},         {"sg_m", 8},
    {"sg_n", 16},        {"k_tile", 16},       {"load_a_m", 8},
    {"load_a_k", 16},    {"load_b_k", 16},     {"load_b_n", 16},
    {"prefetch_a_m", 8}, {"prefetch_a_k", 16}, {"prefetch_a_nb", 0},
    {"prefetch_b_k", 8}, {"prefetch_b_n", 16}, {"prefetch_b_nb", 0}};

Trial passed(const DeviceId &device = {DeviceId::Gpu, "opencl:B580",
                                       "0xe20b"}) {
  return {.series = {kGemm, "b580", device, CacheMode::Warm},
          .config = kConfig,
          .timeUs = 250,
          .samplesUs = {125, 250, 500},
          .verification = "in full",
          .binaryHash = "0123",
          .binary = BinaryInfo{64, 32, 256, {1, 2, 3, 4, 5, 6}},
          .tools = {{"llvm", "22.1"}},
          .recorded = timestamp()};
}

Trial failed(const std::string &reason) {
  Problem problem = kGemm;
  problem.keys.insert(
      {{"transpose_b", true}, {"epilogue", Words{"bias", "relu"}}});
  return {.series = {problem, "b570", {DeviceId::Cpu, "cpu", "Some CPU"}},
          .config = {{"wg_m", 7}},
          .status = Status::Crash,
          .reason = reason,
          .recorded = timestamp()};
}

std::string write(const std::string &format, const Records &records,
                  Words *warnings = nullptr) {
  std::string text;
  findFormat(format).write(
      [&](const RecordVisitor &visit) {
        std::ranges::for_each(records, visit);
      },
      {[&](std::string_view part) { text += part; },
       [&](const std::string &warning) {
         if (warnings)
           warnings->push_back(warning);
       }});
  return text;
}

Records read(const std::string &text, const Json &defaults = Json::object()) {
  return detectFormat(text).read({"in", text, defaults});
}

TEST(JsonLines, KeepsEveryKindOfRecord) {
  Trial trial = passed();
  trial.timeUs = 1.0 / 3;
  Records all = {
      trial,
      failed("line\nbreak \"µ\""),
      Comparison{
          trial.series, {{kConfig, 0.1, {0.1, 0.3}}}, trial.tools, timestamp()},
      HistoryEntry{passed(modelDevice()), "nightly"},
      Acceptance{trial.series, kConfig, "nightly"},
      Suggestion{kGemm, "max1100", kConfig}};
  EXPECT_EQ(read(write("jsonl", all)), all);
}

TEST(JsonLines, ReadsAMinimalBenchLine) {
  Records records = read(
      "\xEF\xBB\xBF"
      R"({"problem":{"kernel":"MatMul","m":64,"n":64,"k":64,"dtype":"half","batch":1},)"
      R"("target":"B580","device":"cpu","config":{"wg_m":32},"label":"v1",)"
      R"("recorded":"2026-03-01T01:00+02:00","samples_us":[9,1,2]})"
      "\r\n\r\n");
  Trial expected{.series = {kGemm, "b580", {DeviceId::Cpu, "cpu"}},
                 .config = {{"wg_m", 32}},
                 .timeUs = 2,
                 .samplesUs = {9, 1, 2},
                 .recorded = "2026-02-28T23:00:00.000000Z"};
  EXPECT_EQ(records, (Records{HistoryEntry{expected, "v1"}}));
}

TEST(JsonLines, AConfigWithoutATimeIsASuggestion) {
  Json line = {{"problem", kGemm}, {"config", kConfig}, {"time_us", nullptr}};
  EXPECT_EQ(read(dump(line)), (Records{Suggestion{kGemm, "b580", kConfig}}));
}

TEST(JsonLines, NamesTheLineAndTheCauseOfEachFault) {
  const std::vector<std::pair<const char *, const char *>> faults = {
      {R"({"problem":{"m":0}})", "'m' must be from 1"},
      {R"({"problem":{"m":1.5}})", "'m' must be a whole number"},
      {R"({"config":{"wg_m":1.5}})", "'wg_m' must be a whole number"},
      {R"({"config":{"wg_m":18446744073709551615}})", "'wg_m' must be a whole"},
      {R"({"config":{"wg_mm":1}})", "unknown matmul knob"},
      {R"({"config":[]})", "'config' must be a JSON object"},
      {R"({"time_us":-1})", "above 0"},
      {R"({"samples_us":["1"]})", "each sample"},
      {R"({"time_us":null,"samples_us":[]})", "needs 'time_us'"},
      {R"({"target":null})", "or give --target"},
      {R"({"recorded":"yesterday"})", "no ISO 8601 time"},
      {R"({"source":"estimated"})", "an estimate has the device 'model'"},
      {R"({"device":"cpu"})", "cannot have device_kind 'gpu'"},
      {R"({"status":"fine"})", "unknown status"},
      {R"({"record":"history"})", "'label' is missing"},
      {R"({"record":"winner"})", "unknown record"}};
  for (const auto &[patch, cause] : faults) {
    Json line = toJson(passed());
    std::string good = dump(line);
    line.merge_patch(Json::parse(patch));
    EXPECT_THAT([&] { read(good + "\n\n" + dump(line)); },
                ThrowsMessage<InputError>(
                    AllOf(StartsWith("in:3: "), HasSubstr(cause))));
  }
  EXPECT_THAT(
      [] { read("\n{\"problem\":"); },
      ThrowsMessage<InputError>(StartsWith("in:2: this is not valid JSON")));
}

TEST(IsoTime, TakesEveryForm) {
  for (const char *text :
       {"2026-01-02T00:00:00Z", "2026-01-02", "20260102T000000z", "2026-002",
        "2026-W01-5", "2026-01-01T24:00", "2026-01-02 05:30:00.0+05:30",
        "2026-01-01T16-08", "2026-01-02T00,5+0030", "2026-01-01T23:59:60Z"})
    EXPECT_EQ(canonicalTime(text), "2026-01-02T00:00:00.000000Z") << text;
  EXPECT_EQ(canonicalTime("1969-12-31T23:59:59.123456789"),
            "1969-12-31T23:59:59.123456Z");
  for (const char *text :
       {"", "2026-02-30", "2026-366", "2025-W53-1", "02/01/2026",
        "2026-01-02T24:01", "2026-01-02T00:60", "9999-12-31T24"})
    EXPECT_THROW(canonicalTime(text), InputError) << text;
}

TEST(Csv, KeepsTrialsAndSuggestions) {
  Records all = {passed(), failed("a, \"b\";\nc"),
                 Suggestion{kGemm, "b50", kConfig}};
  EXPECT_EQ(read(write("csv", all)), all);

  Words warnings;
  write("csv", {HistoryEntry{passed(), "v1"}}, &warnings);
  EXPECT_THAT(warnings, Contains(HasSubstr("left out 1")));
}

TEST(Csv, TextThatLooksLikeAFormulaStaysText) {
  for (std::string reason :
       {"=1+1", "+1", "-1", "@SUM(A1)", "'quoted", " =1"}) {
    Records all = {failed(reason)};
    std::string text = write("csv", all);
    EXPECT_THAT(text, HasSubstr(",'" + reason + ","));
    EXPECT_EQ(read(text), all);
  }
}

TEST(Csv, ReadsATableOfConfigs) {
  EXPECT_EQ(read("m;n;k;wg_m;transpose_a\n64;64;64;32.0;FALSE\n"),
            (Records{Suggestion{kGemm, "b580", {{"wg_m", 32}}}}));
  EXPECT_THAT([] { read("m,n,k,wg_m\n64,64,64,32\n64,64,64,wide\n"); },
              ThrowsMessage<InputError>(StartsWith("in:3: wg_m is 'wide'")));
}

TEST(T4, KeepsTrialsAndCallsNoEstimateATime) {
  Records all = {passed(), failed("why"), passed(modelDevice())};
  std::string text = write("t4", all);
  EXPECT_EQ(read(text), all);

  Json results = Json::parse(text)["results"];
  EXPECT_EQ(results[0]["measurements"],
            R"([{"name":"time","value":0.25,"unit":"ms"}])"_json);
  EXPECT_EQ(results[1]["invalidity"], "runtime");
  EXPECT_EQ(results[2]["objectives"][0], "estimated_time");
}

TEST(T4, ReadsAnotherTunersFile) {
  std::string text = R"({"results": [
    {"configuration": {"wg_m": 32}, "times": {"runtimes": [2, 4, 3]},
     "invalidity": "correct", "correctness": 1,
     "timestamp": "2026-01-02 03:04:05.678901+00:00"},
    {"configuration": {"wg_m": 7}, "times": {}, "invalidity": "constraints"},
    {"configuration": {"wg_m": 64}, "times": {}, "invalidity": "compile",
     "measurements": [{"name": "time", "value": "CompilationFailedConfig"}]}
  ], "metadata": {"timeunit": "seconds"}})";
  Json defaults = {{"problem", kGemm}, {"target", "b580"}};
  EXPECT_THAT([&] { read(text, defaults); },
              ThrowsMessage<InputError>(
                  AllOf(StartsWith("in:2: "), HasSubstr("--device"))));

  defaults["device"] = "their GPU";
  Records records = read(text, defaults);
  ASSERT_EQ(records.size(), 2U);
  const Trial &first = std::get<Trial>(records[0]);
  EXPECT_EQ(first.timeUs, 3e6);
  EXPECT_EQ(first.series.device.kind, DeviceId::OpenCl);
  EXPECT_EQ(std::get<Trial>(records[1]).status, Status::CompileError);
}

TEST(Lighthouse, GoesThereAndBackAsSuggestions) {
  Json entry = kConfig;
  entry.update({{"m", 64}, {"n", 64}, {"k", 64}});
  Json file = Json::array({entry});
  Records records = read(file.dump(4));
  EXPECT_EQ(records, (Records{Suggestion{kGemm, "b580", kConfig}}));
  EXPECT_EQ(Json::parse(write("lighthouse", records)), file);

  EXPECT_THAT([&] { read("[\n" + dump(entry) + ",\n{\"m\": 64}]"); },
              ThrowsMessage<InputError>(StartsWith("in:3: ")));
  EXPECT_THAT(
      [&] { read("[\n\n{\"m\" 64}\n]"); },
      ThrowsMessage<InputError>(StartsWith("in:3: this is not valid JSON")));
}

TEST(Lighthouse, GetsTheBestConfigThatItCanRun) {
  auto variant = [](const Config &knobs, double timeUs,
                    Trial trial = passed()) {
    for (const auto &[knob, value] : knobs)
      trial.config[knob] = value;
    trial.timeUs = timeUs;
    return trial;
  };
  Words warnings;
  std::string text = write("lighthouse",
                           {variant({{"wg_m", 8}}, 1, passed(modelDevice())),
                            variant({{"wg_m", 24}}, 2),
                            variant({{"wg_m", 16}, {"wg_swizzle", 2}}, 3),
                            variant({}, 4), failed("")},
                           &warnings);
  EXPECT_EQ(Json::parse(text).size(), 1U);
  EXPECT_THAT(text,
              AllOf(HasSubstr("\"wg_m\": 16"), Not(HasSubstr("swizzle"))));
  EXPECT_THAT(warnings, AllOf(Contains(HasSubstr("dropped knobs")),
                              Contains(HasSubstr("not plain f16 GEMMs"))));
}

} // namespace
} // namespace xetune
