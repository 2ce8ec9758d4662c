#include "tuner/input/RunFile.h"
#include "codegen/system/Files.h"
#include "space/Error.h"
#include "tests/Support.h"

#include <gmock/gmock.h>

namespace xetune {
using namespace testing;

static Run load(const std::string &text) {
  TemporaryFolder folder;
  writeFile(folder / "run.yaml", text);
  return loadRunFile(folder / "run.yaml");
}

static std::vector<Problem> problemsOf(const std::string &text) {
  std::vector<Problem> problems;
  for (const Job &job : load(text).jobs)
    problems.push_back(job.problem);
  return problems;
}

TEST(RunFile, ExpandsListsAndLayersSpaces) {
  xetune::Run run = load(R"(
problems:
  - {kernel: matmul, m: [512, 1024], n: [64, 128], k: 32, space: {grf: 128}}
  - {kernel: matmul, m: 8, n: 8, k: 8, weight: 2}
  - {kernel: matmul, m: 8, n: 8, k: 8, dtype: f16}
space: {grf: 256, k_tile: [32, 64]}
budget: {candidates: 7, seconds: 0.5}
cache: warm
)");
  ASSERT_EQ(run.jobs.size(), 5U);
  EXPECT_EQ(run.jobs[1].problem, gemm(512, 128, 32));
  EXPECT_EQ(run.jobs[1].space,
            (Narrowing{{"grf", {128}}, {"k_tile", {32, 64}}}));
  EXPECT_EQ(run.jobs[4].space.at("grf"), Shape{256});
  EXPECT_EQ(run.jobs[4].weight, 3);
  EXPECT_EQ(run.budget.candidates, 7U);
  EXPECT_EQ(run.cache, CacheMode::Warm);
}

TEST(RunFile, EachFamilyTakesItsOwnKnobsOfTheRunsSpace) {
  xetune::Run run = load(R"(
problems:
  - {kernel: matmul, m: 8, n: 8, k: 8}
  - {kernel: softmax, shape: [8, 64]}
space: {grf: 128, k_tile: 32}
)");
  narrowJobs(run.jobs, "{sg_1: 64}");
  EXPECT_EQ(run.jobs[0].space, (Narrowing{{"grf", {128}}, {"k_tile", {32}}}));
  EXPECT_EQ(run.jobs[1].space, (Narrowing{{"grf", {128}}, {"sg_1", {64}}}));
  EXPECT_THAT([&] { narrowJobs(run.jobs, "{sg_2: 1}"); },
              ThrowsMessage<InputError>(HasSubstr("knob 'sg_2'")));
}

TEST(RunFile, ReadsFilesAsPeopleSaveThem) {
  for (const char *text : {"\xEF\xBB\xBFproblems:\r\n  - kernel: matmul\r\n    "
                           "m: 64\r\n    n: 32\r\n    k: 16\r\n",
                           "---\nproblems: {kernel: MatMul, m: '64', n: 32.0, "
                           "k: 016, dtype: FP16}\ntarget: B580\n...\n",
                           "problems:\n- &base {kernel: matmul, m: 64, n: 32, "
                           "k: 16}\n- {<<: *base, transpose_a: no}\n"})
    EXPECT_THAT(problemsOf(text), ElementsAre(gemm(64, 32, 16))) << text;
  EXPECT_THAT(problemsOf("problems:\n- &a {kernel: matmul, m: 1, n: 2, k: "
                         "3}\n- {<<: *a, m: 4}"),
              ElementsAre(gemm(1, 2, 3), gemm(4, 2, 3)));
}

TEST(RunFile, AKeyOfOnesOwnMayHoldAnchors) {
  EXPECT_THAT(problemsOf(R"(
seed: 1
defaults: &gemm {kernel: matmul, n: 2}
sizes:
  rows: &rows [1, 4]
x-depth: &k 3
problems:
  - {<<: *gemm, m: *rows, k: *k}
)"),
              ElementsAre(gemm(1, 2, 3), gemm(4, 2, 3)));
}

TEST(RunFile, ATildeIsTheHomeFolder) {
  TemporaryFolder home;
  std::string before = std::getenv("HOME");
  setenv("HOME", home.path().c_str(), 1);
  writeFile(home / "shapes.csv", "m,n,k\n1,2,3\n");
  xetune::Run run = load("problems_csv: ~/shapes.csv\ndb: ~/my.db");
  setenv("HOME", before.c_str(), 1);
  EXPECT_EQ(run.jobs.at(0).problem, gemm(1, 2, 3));
  EXPECT_EQ(run.db, home / "my.db");
}

TEST(RunFile, NamesTheLineAndTheLikelyFix) {
  std::string good =
      "problems:\n  - kernel: matmul\n    m: 1\n    n: 1\n    k: 1\n";
  std::string sizes;
  for (int i = 1; i <= 100; ++i)
    sizes += std::to_string(i) + ",";
  for (const auto &[text, message] :
       std::vector<std::pair<std::string, std::string>>{
           {good + "budgte: 3",
            ":6: unknown key 'budgte'; did you mean 'budget'?"},
           {good + "defaults: &unused {m: 2}", ":6: unknown key 'defaults'"},
           {"spaec: &s {grf: 128}\n" + good + "    space: *s",
            ":1: unknown key 'spaec'"},
           {good + "    transpose_c: true", ":6: unknown problem key"},
           {good + "    dtype: f64", ":6: unknown type 'f64'"},
           {good + "    out: i32", ":6: 'out: i32' needs 'dtype: i8'"},
           {good + "    batch: 1.5",
            ":6: 'batch' must be a whole number, not '1.5'"},
           {good + "    batch: 0", ":6: 'batch' must be from 1"},
           {good + "    batch: 99999999999999999999",
            ":6: 'batch' must be a smaller number"},
           {good + "    m: 2", ":6: 'm' appears twice"},
           {good + "space: {k_tlie: 32}",
            ":6: unknown matmul knob 'k_tlie'; did you mean 'k_tile'?"},
           {good + "target: b58", ":6: unknown target 'b58'"},
           {good + "budget: {candidates: -1}",
            ":6: 'candidates' must be at least 1"},
           {good + "---\nseed: 1", ":7: a second YAML document"},
           {"problems: {kernel: matmul, m: 1,024, n: 1, k: 1}",
            ":1: stray '024'"},
           {"problems: {kernel: matmul, m: [1,024], n: 1, k: 1}",
            ":1: '1' and '024' look like one number"},
           {"problems: {kernel: softmax, shape: [8, 4,096]}",
            "'4' and '096' look like one number"},
           {good + "space: {wg_m: [1,024]}", ":6: '1' and '024'"},
           {"problems: {kernel: attention, seq: 8, head_dim: 64, q_heads: 8}",
            "unknown problem key 'q_heads'; expected one of"},
           {"problems: {kernel: matmul, m:1, n: 1, k: 1}",
            "a space after the colon"},
           {"problems: {kernel: matmul, m: 1, n: 1}", "needs 'k'"},
           {"problems: [", "not valid YAML"},
           {"problems: &a {<<: *a}", "inside the value that it names"},
           {"problems: " + std::string(5000, '['), "nested too deeply"},
           {"problems: {kernel: matmul, m: &s [" + sizes + "], n: *s, k: *s}",
            "more than 100000"},
           {"# nothing", "is empty"}})
    EXPECT_THAT([&text = text] { load(text); },
                ThrowsMessage<InputError>(HasSubstr(message)))
        << text;
}

} // namespace xetune
