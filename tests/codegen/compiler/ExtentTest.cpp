#include "codegen/SizeExpression.h"
#include "codegen/custom/Expression.h"
#include "space/Error.h"
#include "space/Ranges.h"
#include "tests/Support.h"

#include <gtest/gtest.h>

#include <random>

namespace xetune {

static Problem atM(int64_t m) {
  return pinned(
      canonical({"matmul", {{"m", std::string("1..99")}, {"n", 8}, {"k", 8}}}),
      {{"m", m}});
}

/// The judge is the evaluator of users' expressions, which works in floats.
TEST(Extent, BothOfItsTextsMeanWhatItComputes) {
  std::mt19937 random(1);
  const Strings names = {"m"};
  const Extent m(7, 99, "m");
  for (int round = 0; round < 200; ++round) {
    Extents pool = {m, -3, 2, 16};
    for (int i = 0; i < 5; ++i) {
      auto op = Extent::Op(random() % (Extent::Max + 1));
      Extent a = pool[random() % pool.size()];
      Extent b = pool[random() % pool.size()];
      if (op >= Extent::Divide && op <= Extent::CeilDiv)
        b = pool[random() % 4]; // None of these is ever 0.
      else if (op == Extent::Multiply)
        b = pool[random() % 5 % pool.size()];
      pool.emplace_back(op, a, b);
    }
    const Extent &made = pool.back();
    int64_t size = 1 + int64_t(random() % 99);
    int64_t wanted =
        Expression(made.text(), {.sizes = {{"m", size}}}).wholeValue({});
    EXPECT_EQ(made.at({names, &size}), wanted) << made.text();
    EXPECT_EQ(extentOf(made.text(), atM(size)).value, wanted) << made.text();
    EXPECT_EQ(Extent::fromPostfix(made.postfix(), {&m, 1}).text(), made.text());
  }
}

TEST(Extent, AnUnknownOperatorIsAnError) {
  const Extent m(7, 99, "m");
  for (const char *text : {"m / 2", "m ** 2", "m > 2", "-m", "1 if m else 2"})
    EXPECT_THROW(extentOf(text, atM(8)), InputError) << text;
  EXPECT_EQ(extentOf("m * (9 / 3)", atM(8)).text(), "m * 3");
  for (const char *text : {"m 2 /", "m 2", "m +", "n", ""})
    EXPECT_THROW(Extent::fromPostfix(text, {&m, 1}), InputError) << text;
}

} // namespace xetune
