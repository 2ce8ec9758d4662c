#include "codegen/custom/Expression.h"
#include "space/Error.h"

#include <gmock/gmock.h>

namespace xetune {
using namespace testing;

static double valueOf(const std::string &text, int32_t tile = 128) {
  return Expression(text, {.knobs = {"tile"}, .sizes = {{"n", 96}, {"in", 3}}})
      .value({tile});
}

TEST(Expression, MeansWhatItDoesInPython) {
  for (const auto &[text, value] : std::map<std::string, double>{
           {"32 <= tile <= 64", 0},
           {"32 <= tile <= 128 != n", 1},
           {"3 > 2 > 1", 1},
           {"tile == 128 == 1", 0},
           {"(tile == 128) == 1", 1},
           {"tile > 1 and n < 1 or tile", 128},
           {"tile and n", 96},
           {"not tile == 1", 1},
           {"not tile or not not n", 1},
           {"tile // 48 * 2", 4},
           {"-7 // 2", -4},
           {"2 ** 3 ** 2", 512},
           {"-2 ** 2", -4},
           {"2 ** -1 * tile", 64},
           {"1 if tile < n else 2 if False else 3", 3},
           {"tile in (64, 128,) and n not in [1, 2]", 1},
           {"min(tile, n, 7) + max(1, 2) + abs(-1)", 10}})
    EXPECT_EQ(valueOf(text), value) << text;
}

TEST(Expression, KeepsTheOperatorsOfC) {
  for (const auto &[text, value] : std::map<std::string, double>{
           {"tile && n", 1},
           {"0 || n", 1},
           {"!tile == 1", 0},
           {"tile < n ? 1 : n < 0 ? 2 : 3", 3},
           {"-2^2 + 2^3^2", 508},
           {"n / 64 + 1e1 + .5", 12},
           {"10 - 4 - 3 + n % 5 * 2", 5},
           {"ceildiv(n, 64) + floordiv(n, 64) + in", 6}})
    EXPECT_EQ(valueOf(text), value) << text;
}

TEST(Expression, SaysWhatIsWrong) {
  for (auto [text, why] : std::map<std::string, std::string>{
           {"tile = 1", "write =="},
           {"tile, n", "a comma"},
           {"tlie", "unknown name 'tlie'"},
           {"mn(1, 2)", "unknown function"},
           {"min(1)", "at least 2"},
           {"(tile", "expected ')' at the end"},
           {"tile andn", "expected an operator at 'andn'"},
           {"", "expected a number"},
           {std::string(100'000, '('), "too deeply"},
           {std::string(100'000, '-'), "too deeply"}})
    EXPECT_THAT([&] { valueOf(text); },
                ThrowsMessage<InputError>(HasSubstr(why)));
}

TEST(Expression, APlaceholderMayDivide) {
  Template text("${tile // 3} // ${left}\n", "k", {.knobs = {"tile"}});
  EXPECT_EQ(text.fill({128}), "42 // ${left}\n");
}

} // namespace xetune
