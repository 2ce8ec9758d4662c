#include "tuner/search/Strategy.h"
#include "space/Error.h"
#include "space/Family.h"
#include "space/SpaceBuilder.h"
#include "tuner/search/Hints.h"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

namespace xetune {
namespace {

using Device = std::function<std::optional<double>(const Point &)>;

/// Each knob takes 1, 2, 4 and so on, in `levels` steps.
Space grid(size_t knobs, int levels) {
  Space space(knobs, 1);
  std::vector<int32_t> values;
  for (int level = 0; level < levels; ++level)
    values.push_back(1 << level);
  std::vector<const Space::Group *> groups;
  for (size_t knob = 1; knob < knobs; ++knob)
    groups.push_back(space.addGroup({knob, 1, values}));
  for (int32_t value : values)
    space.addBlock({{value}, groups});
  return space;
}

/// A time of 1 at `centre`, and more by the square of each doubling from it.
CostFunction bowl(const Point &centre) {
  return [centre](const Point &point) {
    double time = 1;
    for (size_t knob = 0; centre[knob] != 0; ++knob)
      time += std::pow(std::log2(double(point[knob]) / centre[knob]), 2) / 10;
    return time;
  };
}

constexpr Point kCentre = {4, 32, 2, 16, 64};

std::vector<Point> search(Strategy &strategy, const Device &device,
                          size_t budget) {
  std::vector<Point> tried;
  while (tried.size() < budget) {
    std::optional<Point> point = strategy.propose();
    if (!point)
      break;
    strategy.report(tried.emplace_back(*point), device(*point));
  }
  return tried;
}

std::vector<Point> search(const SearchSetup &setup, size_t budget,
                          const Device &device) {
  return search(*makeStrategy("auto", setup), device, budget);
}

double bestOf(const std::vector<Point> &tried) {
  return bowl(kCentre)(std::ranges::min(tried, {}, bowl(kCentre)));
}

TEST(Strategy, EachProposesEveryConfigOnceButThoseReported) {
  Space space = grid(3, 4);
  for (const std::string &name : strategyNames()) {
    auto strategy = makeStrategy(name, {space, bowl({2, 2, 2}), {}, 1});
    strategy->report({4, 4, 4}, 2.0);
    std::vector<Point> tried = {{4, 4, 4}, strategy->propose().value()};
    std::ranges::copy(search(*strategy, bowl({1, 8, 2}), 100),
                      std::back_inserter(tried));
    EXPECT_EQ(tried.size(), space.size()) << name;
    EXPECT_EQ(std::set(tried.begin(), tried.end()).size(), space.size())
        << name;
  }
}

TEST(Strategy, RefusesAnUnknownNameAndAModelWithoutCosts) {
  Space space = grid(1, 1);
  EXPECT_THROW(makeStrategy("atuo", {space, {}, {}, 0}), InputError);
  EXPECT_THROW(makeStrategy("model", {space, {}, {}, 0}), InputError);
}

TEST(Auto, CopesWithNoConfigOneConfigAndNothingButFailures) {
  Device failing = [](const Point &) { return std::nullopt; };
  EXPECT_EQ(search({Space(1, 1), bowl({1}), {}, 0}, 9, failing).size(), 0U);
  RelatedSearch related{0, std::vector(9, Ranked{1, {2}})};
  EXPECT_EQ(search({grid(1, 1), bowl({1}), {related}, 0}, 9, failing).size(),
            1U);
  EXPECT_EQ(search({grid(2, 6), {}, {}, 0}, 99, failing).size(), 36U);
}

TEST(Auto, TheSeedDecidesTheSearch) {
  Space space = grid(5, 8);
  auto with = [&](uint64_t seed) {
    return search({space, {}, {}, seed}, 25, bowl(kCentre));
  };
  EXPECT_EQ(with(1), with(1));
  EXPECT_NE(with(1), with(2));
}

TEST(Auto, FindsTheBestOfThousandsInTensOfTrials) {
  Space space = grid(5, 8);
  for (uint64_t seed = 0; seed < 3; ++seed)
    EXPECT_LT(bestOf(search({space, {}, {}, seed}, 70, bowl(kCentre))), 1.15);
}

TEST(Auto, SteersAwayFromFailures) {
  // Five configs in eight fail.
  auto fails = [](const Point &point) { return point[0] > 4; };
  std::vector<Point> tried =
      search({grid(5, 8), {}, {}, 0}, 70, [&](const Point &point) {
        return fails(point) ? std::nullopt
                            : std::optional(bowl(kCentre)(point));
      });
  EXPECT_LT(std::count_if(tried.begin() + 20, tried.end(), fails), 15);
}

TEST(Auto, StartsFromTheCostModelAndOverrulesAWrongOne) {
  Space space = grid(5, 8);
  EXPECT_EQ(search({space, bowl(kCentre), {}, 0}, 1, bowl(kCentre)).front(),
            kCentre);
  CostFunction wrong = bowl({128, 1, 128, 1, 1});
  EXPECT_LT(bestOf(search({space, wrong, {}, 0}, 80, bowl(kCentre))), 1.25);
}

TEST(Auto, OpensWithARelatedWinnerThatItAdaptsToTheSpace) {
  RelatedSearch related{1, {{1, {4, 1024, 2, kUnset, 64}}}};
  EXPECT_THAT(
      search({grid(5, 8), bowl(kCentre), {related}, 0}, 1, bowl(kCentre)),
      testing::ElementsAre(Point{4, 128, 2, 1, 64}));
}

TEST(Auto, LearnsFromRelatedTrialsOfWhichNoneIsGood) {
  Space space = grid(5, 8);
  RelatedSearch related{1};
  for (Shuffle shuffle(space.size(), 7); related.trials.size() < 90;)
    if (Point point = space.at(*shuffle.next()); bowl(kCentre)(point) > 2)
      related.trials.push_back({bowl(kCentre)(point), point});
  std::ranges::sort(related.trials, {}, &Ranked::cost);
  double alone = 0;
  double helped = 0;
  for (uint64_t seed = 0; seed < 5; ++seed) {
    alone += bestOf(search({space, {}, {}, seed}, 12, bowl(kCentre))) - 1;
    helped +=
        bestOf(search({space, {}, {related}, seed}, 12, bowl(kCentre))) - 1;
  }
  EXPECT_LT(helped, alone / 2);
}

TEST(Hints, KeepARelatedSearchsOrderHoweverRuggedItIs) {
  Space space = grid(3, 8);
  RelatedSearch related{1};
  std::vector<Point> fastestFirst;
  for (Shuffle shuffle(space.size(), 7); fastestFirst.size() < 300;) {
    Point point = fastestFirst.emplace_back(space.at(*shuffle.next()));
    related.trials.push_back({double(fastestFirst.size()), point});
  }
  Features features(knobValues(space));
  Eigen::VectorXf hints = Hints({space, {}, {related}, 0}, features)
                              .of(fastestFirst, features.of(fastestFirst));
  EXPECT_EQ(std::ranges::adjacent_find(hints, std::less_equal()), hints.end());
}

TEST(Auto, GoesOnFromThousandsOfStoredTrials) {
  Space space = grid(5, 8);
  auto strategy = makeStrategy("auto", {space, {}, {}, 0});
  Shuffle shuffle(space.size(), 7);
  for (int i = 0; i < 3000; ++i)
    if (Point point = space.at(*shuffle.next()); point != kCentre)
      strategy->report(point, bowl(kCentre)(point));
  EXPECT_EQ(bestOf(search(*strategy, bowl(kCentre), 30)), 1);
}

TEST(Auto, ProposesDistinctLegalMatmulsWhileOthersArePending) {
  int64_t size = 256;
  auto kernel = bindKernel(
      canonical({"matmul",
                 {{"m", size}, {"n", size}, {"k", size}, {"dtype", "f16"}}}),
      findTarget("b580"));
  Space space = buildSpace(*kernel).space;
  auto strategy = makeStrategy("auto", {space, modelCost(*kernel), {}, 0});
  std::set<Point> tried;
  for (int round = 0; round < 8; ++round) {
    std::vector<Point> batch(4);
    std::ranges::generate(batch, [&] { return strategy->propose().value(); });
    for (const Point &point : batch) {
      EXPECT_TRUE(space.contains(point));
      EXPECT_TRUE(tried.insert(point).second);
      strategy->report(point, bowl(kCentre)(point));
    }
  }
}

} // namespace
} // namespace xetune
