// A custom kernel's placeholders, and the expressions in them.
#include "codegen/custom/Expression.h"
#include "tests/fuzz/Fuzz.h"

#include <algorithm>

static void parse(const std::string &input) {
  using namespace xetune;
  Template text(input, "input", {{"wg", "sg"}, {{"m", 96}, {"n", 1 << 30}}});
  auto lines = std::ranges::count(input, '\n') +
               int(!input.empty() && !input.ends_with('\n'));
  for (const Point &point : {Point{64, 8}, Point{0, -1}})
    if (std::ranges::count(text.fill(point), '\n') != lines)
      throw std::logic_error("filling in the placeholders moved a line");
}
