#include "xetune-c/Lookup.h"
#include "xetune/Lookup.h"

#include "db/storage/Database.h"
#include "space/Family.h"
#include "tests/Support.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <thread>

namespace xetune {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class ApiTest : public testing::Test {
protected:
  ApiTest() { store(9); }
  ~ApiTest() override { std::filesystem::remove(path); }

  void store(double timeUs, const std::string &compiler = "builtin") {
    Database::openToWrite(path)->add(
        Trial{.series = {.problem = problemOf(request),
                         .target = "b580",
                         .device = {DeviceId::Gpu, "opencl:B580"},
                         .compiler = compiler},
              .config = config,
              .timeUs = timeUs,
              .verification = "in full",
              .recorded = timestamp()});
  }

  const std::string path = std::filesystem::temp_directory_path() /
                           ("xetune-api-" + std::to_string(getpid()));
  const Request request = {
      "matmul", {{"m", 64}, {"n", 64}, {"k", 64}, {"dtype", "half"}}};
  const char *const problem = R"({"kernel":"matmul","m":64,"n":64,"k":64})";
  const Config config = Tunings({}).find(request).config;
};

TEST_F(ApiTest, SaysWhereAnAnswerComesFrom) {
  Tunings tunings({path});
  Choice choice = tunings.find(request);
  EXPECT_EQ(choice.source, "measured");
  EXPECT_EQ(choice.config, config);
  EXPECT_EQ(choice.timeUs, 9);
  EXPECT_TRUE(choice.stale);
  EXPECT_THAT(layoutsOf(request, config).at("C"), HasSubstr("#xegpu.layout<"));

  for (auto [field, value] : {std::pair(&Request::target, "max1100"),
                              std::pair(&Request::device, "cpu")}) {
    Request other = request;
    other.*field = value;
    EXPECT_EQ(tunings.find(other).source, "default");
  }
}

TEST_F(ApiTest, AKeptAnswerGivesWayToANewResult) {
  Tunings tunings({path});
  for (double timeUs : {8, 7, 6}) {
    store(timeUs);
    std::vector<std::jthread> threads;
    for (int i = 0; i < 4; ++i)
      threads.emplace_back([&] {
        for (int again = 0; again < 50; ++again)
          ASSERT_EQ(tunings.find(request).timeUs, timeUs);
      });
  }
}

TEST_F(ApiTest, AWrongRequestThrowsItsCause) {
  Request wrong = request;
  wrong.keys["m"] = 0;
  EXPECT_THAT([&] { Tunings({}).find(wrong); },
              ThrowsMessage<std::runtime_error>(HasSubstr("'m' must be")));
  EXPECT_THROW(layoutsOf(request, {{"wg_m", 64}}), std::runtime_error);
}

TEST_F(ApiTest, CGivesTheSameAnswer) {
  const char *name = path.c_str();
  XetuneTunings *tunings = xetuneOpen(&name, 1);
  XetuneChoice *choice =
      xetuneFind(tunings, problem, nullptr, nullptr, nullptr);
  XetuneChoice *miss = xetuneFind(tunings, problem, "b570", "gpu", "warm");
  xetuneClose(tunings);

  ASSERT_TRUE(choice && miss) << xetuneLastError();
  EXPECT_STREQ(xetuneChoiceSource(choice), "measured");
  EXPECT_EQ(xetuneChoiceTimeUs(choice), 9);
  EXPECT_TRUE(xetuneChoiceIsStale(choice));
  EXPECT_FALSE(xetuneChoiceSkippedIllegal(choice));
  Config listed;
  while (const char *knob = xetuneChoiceKnobName(choice, listed.size()))
    EXPECT_TRUE(xetuneChoiceKnob(choice, knob, &listed[knob]));
  EXPECT_EQ(listed, config);
  EXPECT_FALSE(xetuneChoiceKnob(choice, "wg_z", &listed["wg_z"]));
  EXPECT_EQ(xetuneChoiceLayout(choice, "A"),
            layoutsOf(request, config).at("A"));
  EXPECT_EQ(xetuneChoiceLayout(choice, "bias"), nullptr);
  EXPECT_TRUE(std::isnan(xetuneChoiceTimeUs(miss)));
  xetuneChoiceFree(choice);
  xetuneChoiceFree(miss);
}

TEST_F(ApiTest, EachCompilerGetsItsOwnWinner) {
  Tunings tunings({path});
  EXPECT_EQ(tunings.findFor(request, "nightly").source, "default");
  store(5, "nightly");
  EXPECT_EQ(tunings.findFor(request, "nightly").timeUs, 5);
  EXPECT_EQ(tunings.find(request).timeUs, 9);

  const char *paths = path.c_str();
  XetuneTunings *opened = xetuneOpen(&paths, 1);
  for (auto [name, time] :
       {std::pair<const char *, int>("nightly", 5), {nullptr, 9}}) {
    XetuneChoice *choice =
        xetuneFindFor(opened, problem, nullptr, nullptr, nullptr, name);
    EXPECT_EQ(xetuneChoiceTimeUs(choice), time);
    xetuneChoiceFree(choice);
  }
  xetuneClose(opened);
}

TEST_F(ApiTest, CReportsFailuresWithoutThrowing) {
  const char *folder = ".";
  EXPECT_EQ(xetuneOpen(&folder, 1), nullptr);
  EXPECT_THAT(xetuneLastError(), HasSubstr("is a folder"));

  XetuneTunings *tunings = xetuneOpen(nullptr, 0);
  auto errorOf = [&](const char *text, const char *target) {
    EXPECT_EQ(xetuneFind(tunings, text, target, nullptr, nullptr), nullptr);
    return std::string(xetuneLastError());
  };
  EXPECT_THAT(errorOf("{m: 1}", nullptr), HasSubstr("must be a JSON object"));
  EXPECT_THAT(errorOf(nullptr, nullptr),
              HasSubstr("'problem' must not be NULL"));
  EXPECT_THAT(errorOf(problem, "b58"), HasSubstr("unknown target"));
  xetuneClose(tunings);
}

} // namespace
} // namespace xetune
