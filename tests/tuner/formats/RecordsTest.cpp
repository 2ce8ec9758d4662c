#include "tuner/formats/Format.h"

#include "space/Family.h"
#include "space/Text.h"
#include "tuner/formats/RecordJson.h"
#include "tuner/formats/Timestamp.h"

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
          .binary = BinaryInfo{64,
                               32,
                               256,
                               LoopMix{1, 2, 3, 4, 5, 6},
                               {{1, 2, 30, 4}, {5, 6, 7}},
                               true},
          .tools = {{"llvm", "22.1"}},
          .recorded = timestamp()};
}

Trial failed(const std::string &reason) {
  Problem problem = kGemm;
  problem.keys.insert(
      {{"transpose_b", true}, {"epilogue", Strings{"bias", "relu"}}});
  return {.series = {problem, "b570", {DeviceId::Cpu, "cpu", "Some CPU"}},
          .config = {{"wg_m", 7}},
          .status = Status::Crash,
          .reason = reason,
          .recorded = timestamp()};
}

std::string write(const std::string &format, const Records &records,
                  Strings *warnings = nullptr) {
  std::string text;
  findFormat(format).write(
      [&](const RecordVisitor &visit) {
        std::ranges::for_each(records, visit);
      },
      {.write = [&](std::string_view part) { text += part; },
       .warn =
           [&](const std::string &warning) {
             if (warnings)
               warnings->push_back(warning);
           }});
  return text;
}

Records read(const std::string &text, const Json &defaults = Json::object(),
             Strings *warnings = nullptr) {
  Records records;
  InputFile file("in", text);
  readRecords(file, nullptr,
              {.defaults = defaults,
               .add = [&](const Record &record) { records.push_back(record); },
               .warn =
                   [&](const std::string &warning) {
                     ASSERT_TRUE(warnings) << warning;
                     warnings->push_back(warning);
                   }});
  return records;
}

void expectRefusals(
    const std::vector<std::pair<std::string, std::string>> &cases) {
  for (const auto &[text, message] : cases)
    EXPECT_THAT([&text = text] { read(text); },
                ThrowsMessage<InputError>(HasSubstr(message)))
        << text;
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
      R"("target":"B580","device":"CPU","config":{"wg_m":32},"label":"v1",)"
      R"("recorded":"2026-03-01T01:00+02:00","samples_us":[9,1,2]})"
      "\r\n\r\n");
  Trial expected{.series = {kGemm, "b580", {DeviceId::Cpu, "cpu"}},
                 .config = {{"wg_m", 32}},
                 .timeUs = 2,
                 .samplesUs = {9, 1, 2},
                 .recorded = "2026-02-28T23:00:00.000000Z"};
  EXPECT_EQ(records, (Records{HistoryEntry{expected, "v1"}}));
}

TEST(JsonLines, ReadsRecordsInAnArrayOrIndented) {
  Records all = {passed(), failed("a } and a \\\" in text")};
  Json list = {toJson(all[0]), toJson(all[1])};
  for (const std::string &text :
       {dump(list), list.dump(2), list[0].dump(2) + "\n" + list[1].dump(2),
        dump(list[0]) + "\r" + dump(list[1])})
    EXPECT_EQ(read(text), all) << text;
}

TEST(JsonLines, TakesWholeNumbersWithAPoint) {
  EXPECT_EQ(
      read(
          R"({"problem": {"kernel": "matmul", "m": 64.0, "n": 6.4e1, "k": 64}, "config": {"wg_m": 32.0}})"),
      (Records{Suggestion{kGemm, "b580", {{"wg_m", 32}}}}));
  Records softmax = read(
      R"({"problem": {"kernel": "softmax", "shape": [8.0, 64.0]}, "config": {"wg_0": 8}})");
  EXPECT_EQ(std::get<Suggestion>(softmax.at(0)).problem.get<Shape>("shape"),
            (Shape{8, 64}));
}

TEST(Import, SaysWhatIsWrongWithAFileInNoFormat) {
  std::string line = dump(toJson(passed()));
  expectRefusals(
      {{"", "in is empty"},
       {"\xEF\xBB\xBF \r\n", "in is empty"},
       {"{\n \"runs\": [1, 2]\n}", "the formats that are read are"},
       {"{\n \"cache\": {\"8\": {\"time\": 1}}\n}", "Kernel Tuner cache"},
       {"problems:\n- kernel: matmul\n", "the formats that are read are"},
       {"[1, 2]", "the formats that are read are"},
       {"[" + line + ",\n]", "in:1: JSON allows no comma"},
       {"[" + line, "but the file ends"},
       {"// Mine\n" + line, "in:1: JSON has no comments"},
       {line + "\n" + line.substr(0, line.size() - 1) + "\n" + line,
        "in:2: this is not valid JSON"},
       {"{\"config\":" + std::string(100'000, '['), "nested more than"}});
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

TEST(Timestamp, TakesEveryForm) {
  for (const char *text :
       {"2026-01-02T00:00:00Z", "2026-01-02", "20260102T000000z", "2026-002",
        "2026-W01-5", "2026-01-01T24:00", "2026-01-02 05:30:00.0+05:30",
        "2026-01-01T16-08", "2026-01-02T00,5+0030", "2026-01-01T23:59:60Z",
        "2026002", "2026w015t0000", "2026-0102T00:0000 Z",
        "2026-01-01T23:30-00:30"})
    EXPECT_EQ(canonicalTime(text), "2026-01-02T00:00:00.000000Z") << text;
  EXPECT_EQ(canonicalTime("1969-12-31T23:59:59.123456789"),
            "1969-12-31T23:59:59.123456Z");
  for (const char *text :
       {"", "2026-02-30", "2026-366", "2025-W53-1", "02/01/2026",
        "2026-01-02T24:01", "2026-01-02T00:60", "9999-12-31T24", "2026-1-12",
        "2026-01-02T", "2026-01-02T1:00", "2026-01-02T00:00+24",
        "2026-01-02T00:00Z1", "2026-01-02T00:00:61"})
    EXPECT_THROW(canonicalTime(text), InputError) << text;
}

TEST(Csv, KeepsTrialsAndSuggestions) {
  Records all = {passed(), failed("a, \"b\";\nc"),
                 Suggestion{kGemm, "b50", kConfig}};
  EXPECT_EQ(read(write("csv", all)), all);

  Strings warnings;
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
  EXPECT_THAT(
      [] { read("m,n,k,wg_m\n64,64,64,32\n64,64,64,wide\n"); },
      ThrowsMessage<InputError>(StartsWith("in:3: 'wg_m' must be a whole")));
}

TEST(Csv, ReadsATableAsASpreadsheetSavesIt) {
  Records clean = read(
      "kernel,m,n,k,transpose_b,shape,wg_m,wg_0,target,device,device_kind,time_"
      "us,samples_us,recorded\n"
      "matmul,64,64,1024,true,,32,,b580,card,gpu,1.5,1.25 1.5 2,2026-01-02\n"
      "softmax,,,,,8 64,,8,b580,card,gpu,20,,2026-01-02\n");
  ASSERT_EQ(clean.size(), 2U);
  EXPECT_EQ(std::get<Trial>(clean[0]).samplesUs, (std::vector{1.25, 1.5, 2.0}));
  for (const char *text :
       {"sep=;\r\nKernel;M;N;K;Transpose B;Shape;WG_M;wg "
        "0;Target;Device;Device Kind;Time (us);Samples us;Recorded;Remarks\r\n"
        "matmul;64,0;64;1024;yes;;32;;B580;card;GPU;1,5;1,25 1,5 "
        "2;2026-01-02;a; \r\n"
        "softmax;;;;;8x64;;8;B580;card;GPU;20;;2026-01-02;\"b;c\"\r\n",
        "Results of "
        "May\nDevice,card\n\nlayer,kernel,m,n,k,transpose_b,shape,wg_m,wg_0,"
        "target,device,device_kind,time_us,samples_us,recorded\n"
        "up,,64.0,64,1.024E+03,1,,32,,b580,card,gpu,15e-1,\"[1.25, "
        "1.5,2]\",2026-01-02\n"
        "out,softmax,,,,,\"(8, 64)\",,8,b580,card,gpu,20,,2026-01-02\n"})
    EXPECT_EQ(read(text), clean) << text;
}

TEST(Csv, RefusesWhatCouldBeMisread) {
  expectRefusals(
      {{"m;n;k;wg_m\n2.000;64;64;32",
        "in:2: 'm' must be a whole number without separators"},
       {"m;n;k;wg_m\n64;64;64;1,000",
        "in:2: 'wg_m' must be a whole number without separators"},
       {"m;n;k;wg_m\n1.05E+06;64;64;32",
        "in:2: 'm' is 1.05E+06, which may have been rounded"},
       {"m;n;k;wg_m\n1.04858e+06;64;64;32", "may have been rounded"},
       {"kernel,shape,wg_0\nsoftmax,8x4 096,8",
        "in:2: 'shape' must be a whole number in plain digits, not '4 096'"},
       {"kernel,shape,wg_0\nsoftmax,8 4 096,8",
        "in:2: '4' and '096' look like one number"},
       {"m,n,k,wg_m,samples_us\n64,64,64,32,\"10,20\"",
        "in:2: samples_us is '10,20'"},
       {"m,n,k,wg_m,transpose_b\n64,64,64,32,maybe",
        "in:2: 'transpose_b' must be true or false"},
       {"m,n,k,wg_m,dtpye\n64,64,64,32,bf16",
        "in:2: unknown matmul column 'dtpye'; did you mean 'dtype'?"}});
}

TEST(Csv, CallsOnlyTheTargetsTimesMeasured) {
  for (const auto &[device, source] : std::map<DeviceId, std::string>{
           {{DeviceId::Gpu, "opencl:B580", "8086:e20b"}, "measured"},
           {{DeviceId::Cpu, "cpu", "Xeon"}, "measured on CPU"},
           {{DeviceId::Other, "opencl:Xeon", "Xeon"}, "measured on CPU"},
           {{DeviceId::Other, "opencl:A770", "8086:56a0"},
            "measured on another device"},
           {modelDevice(), "estimated"}}) {
    Records all = {passed(device)};
    std::string text = write("csv", all);
    size_t cell = text.find(",warm," + source + ",");
    ASSERT_NE(cell, std::string::npos) << text;
    EXPECT_EQ(read(text), all);
    // The first release wrote the plain word.
    EXPECT_EQ(read(text.replace(cell + 6, source.size(), device.source())),
              all);
  }
  expectRefusals({{"m,n,k,wg_m,target,device,device_kind,source,time_us\n64,64,"
                   "64,32,b580,card,gpu,measured on CPU,1",
                   "not 'measured on CPU'"}});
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

TEST(T4, KeepsEveryDigitAndEveryStatus) {
  Records all;
  for (int i = 1; i < 50; ++i) {
    Trial &trial = std::get<Trial>(all.emplace_back(passed()));
    trial.samplesUs = {trial.timeUs.emplace(i / 7.0)};
  }
  for (Status status : {Status::Killed, Status::PassedOver})
    std::get<Trial>(all.emplace_back(failed("why"))).status = status;
  EXPECT_EQ(read(write("t4", all)), all);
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
  EXPECT_EQ(first.series.device.kind, DeviceId::Other);
  EXPECT_EQ(std::get<Trial>(records[1]).status, Status::CompileError);
}

TEST(Lighthouse, GoesThereAndBackAsSuggestions) {
  Json entry = kConfig;
  entry.update({{"m", 64}, {"n", 64}, {"k", 64}});
  EXPECT_EQ(read(dump(Json::array({entry}))),
            (Records{Suggestion{kGemm, "b580", kConfig}}));
  entry["layer_kind"] = "matmul";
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

TEST(Lighthouse, LeavesOutOtherKindsOfLayerAndSaysSo) {
  Strings warnings;
  EXPECT_EQ(read(R"([{"layer_kind": "reduction", "wg_tile": [8, 64]},
                    {"layer_kind": "matmul", "m": 64, "n": 64, "k": 64, "wg_m": 32,
                     "transpose_a": false, "dynamic_k": true, "note": "mine"}])",
                 Json::object(), &warnings),
            (Records{Suggestion{kGemm, "b580", {{"wg_m", 32}}}}));
  EXPECT_THAT(warnings, Contains(HasSubstr("layer_kind is reduction")));
}

TEST(Lighthouse, GetsTheBestConfigThatItCanRun) {
  auto variant = [](const Config &knobs, double timeUs,
                    Trial trial = passed()) {
    for (const auto &[knob, value] : knobs)
      trial.config[knob] = value;
    trial.timeUs = timeUs;
    return trial;
  };
  Strings warnings;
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
