// `problems_csv`, and the limits on input.
#include "codegen/system/Files.h"
#include "space/Error.h"
#include "space/Text.h"
#include "tests/Support.h"
#include "tuner/input/RunFile.h"

#include <gmock/gmock.h>

namespace xetune {
using namespace testing;

static std::vector<Job> jobsOf(const std::string &runFile,
                               const std::string &table = "") {
  TemporaryFolder folder;
  writeFile(folder / "run.yaml", runFile);
  writeFile(folder / "my shapes.csv", table);
  return loadRunFile(folder / "run.yaml").jobs;
}

static std::vector<Problem> problemsOfTable(const std::string &table) {
  std::vector<Problem> problems;
  for (const Job &job : jobsOf("problems_csv: my shapes.csv", table))
    problems.push_back(job.problem);
  return problems;
}

static auto refusesWith(const std::string &message) {
  return ThrowsMessage<InputError>(HasSubstr(message));
}

static std::string repeated(const std::string &text, size_t times) {
  return join(Strings(times, text), "");
}

TEST(ProblemsCsv, ReadsTablesAsSpreadsheetsSaveThem) {
  Problem fused =
      gemm(8, 4096, 64,
           {{"epilogue", Strings{"bias", "relu"}}, {"transpose_b", true}});
  for (const char *table :
       {"m,n,k,epilogue,transpose_b\n8,4096,64,bias relu,true\n1,2,3,,\n",
        "\xEF\xBB\xBFName;M;N;K;Epilogue;Transpose B;\r\n"
        "up;8;4096;64;bias+relu;TRUE;\r\n;;;;;;\r\ndown;1;2;3;;FALSE;\r\n",
        "Shapes, May 2026\n\nkernel\tm\tn\tk\tdtype\tepilogue\ttranspose_b\n"
        "MatMul\t8.0\t4096\t64\tFP16\t['bias', 'relu']\t1\n\t1\t2\t3\t\t\t0",
        "sep=,\r\"m\",\"n\",\"k\",\"epilogue\",\"transpose_b\"\r"
        "\"8\", 4096 ,64,\"bias, relu\",yes\r1,2,3,[],no\r"})
    EXPECT_THAT(problemsOfTable(table), ElementsAre(fused, gemm(1, 2, 3)))
        << table;
}

TEST(ProblemsCsv, AddsToTheRunFilesOwnProblems) {
  std::vector<Job> jobs =
      jobsOf(R"(
problems: [{kernel: matmul, m: 1, n: 2, k: 64, dtype: bf16}]
problems_csv: {file: my shapes.csv, k: 64, dtype: bf16, ignore: [Time us]}
space: {grf: 128}
)",
             "m,n,k,weight,Time us\n1,2,,3,9.5\n4,5,6,,1\n");
  ASSERT_EQ(jobs.size(), 2U);
  EXPECT_EQ(jobs[0].weight, 4);
  EXPECT_EQ(jobs[1].problem, gemm(4, 5, 6, {{"dtype", "bf16"}}));
  EXPECT_EQ(jobs[1].space.at("grf"), Shape{128});
}

TEST(ProblemsCsv, ReadsShapesAndADecimalComma) {
  std::vector<Job> jobs = jobsOf(
      "problems_csv: my shapes.csv",
      "kernel;shape;inputs;weight\nsoftmax;8 × 64;;1,5\nconcat;;2x16 3x16;\n");
  ASSERT_EQ(jobs.size(), 2U);
  EXPECT_EQ(jobs[0].problem.get<Shape>("shape"), (Shape{8, 64}));
  EXPECT_EQ(jobs[0].weight, 1.5);
  EXPECT_EQ(jobs[1].problem.get<Shapes>("inputs"), (Shapes{{2, 16}, {3, 16}}));
}

TEST(ProblemsCsv, NamesTheRowAndTheCause) {
  for (const auto &[table, message] : std::map<std::string, std::string>{
           {"m,n,k\n1,2,3\n\n1,x,3",
            "shapes.csv:4: 'n' must be a whole number"},
           {"Title\nm,n,k\n1,2,", "shapes.csv:3: a matmul needs 'k'"},
           {"m,n,k\n1,2,\"4,096\"", "without separators, not '4,096'"},
           {"m;n;k\n1;2;2.000", "without separators, not '2.000'"},
           {"m,n,k\n1,2,1.05E+06", "may have been rounded"},
           {"kernel,shape\nsoftmax,8x4 096", ":2: 'shape' must be a whole"},
           {"kernel,shape\nsoftmax,8x16 384", "not '16 384'"},
           {"kernel,inputs\nconcat,8x4 096", "look like one number"},
           {"m,n,k\n\"[1,024]\",2,3", ":2: '1' and '024' look like one number"},
           {"m,n,k,dtpye\n1,2,3,bf16", ":1: the column 'dtpye' is no key"},
           {"m,n,k,M\n1,2,3,4", "two columns are 'm'"},
           {"kernel,m\nmatmull,1", ":2: unknown kernel 'matmull'"},
           {"m,n,k\n", "no rows"},
           {"name,m,n,k\nup,1,2,3\nTotal,1,2,3", ":3: this row holds totals"},
           {std::string("m\0,\0", 4), "UTF-16"},
           {"m,n,k\n" + repeated("1,1,1\n", kMaxProblems + 1),
            "more than 100000 problems"}})
    EXPECT_THAT([&table = table] { problemsOfTable(table); },
                refusesWith(message));
  EXPECT_THAT([] { jobsOf("\nproblems_csv: absent.csv"); },
              refusesWith("run.yaml:2: cannot read"));
}

TEST(PastedYaml, IsReadOrItsFaultIsNamed) {
  EXPECT_EQ(jobsOf("# Old\rproblems:\r- {kernel: matmul, m: 1, n: 2, k: 3}\r")
                .at(0)
                .problem,
            gemm(1, 2, 3));
  EXPECT_THAT([] { jobsOf("problems:\n- kernel:\xC2\xA0matmul\n  m: 1\n"); },
              refusesWith("non-breaking spaces"));
  EXPECT_THAT([] { jobsOf("```yaml\nseed: 1\n```\n"); },
              refusesWith("remove the lines"));
}

TEST(InputLimits, AreRefusedBeforeAnythingIsExpanded) {
  std::string laughs = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 20; ++i)
    laughs += cat("a", i, ": &a", i, " [", repeated(cat("*a", i - 1, ", "), 10),
                  "]\n");
  std::string deep = repeated("[", 20) + "*a" + repeated("]", 20);
  for (const auto &[text, message] : std::map<std::string, std::string>{
           {laughs, ":7: with its aliases written out"},
           {"a: &a " + repeated("[", 20) + repeated("]", 20) + "\nb: " + deep,
            ":2: lists and maps are nested too deeply"},
           {",m,n,k\n0,1,2,3\n", "a stray comma"},
           {"problems: {kernel: matmul, m: 1073741824, n: 1073741824, k: 1, "
            "batch: 1073741824}",
            "past the limit"}})
    EXPECT_THAT([&text = text] { jobsOf(text); }, refusesWith(message));
  EXPECT_THAT([] { loadRunFile("/dev/zero"); }, refusesWith("16 MiB"));
  EXPECT_THAT([] { jobsOf("problems_csv: /dev/zero"); }, refusesWith("16 MiB"));
}

} // namespace xetune
