// A custom kernel's text: its tokens, its placeholders and their expressions.
#include "codegen/custom/Schedule.h"
#include "codegen/custom/Screen.h"
#include "tests/fuzz/Fuzz.h"

#include <algorithm>

static void parse(const std::string &input) {
  using namespace xetune;
  knobsOfSchedule(input);
  checkSelfContained(input, "input");
  checkNoIncludes(input, "input");
  checkParsable(input, "input");
  Template text(input, "input", {{"wg", "sg"}, {{"m", 96}, {"n", 1 << 30}}});
  auto lines = std::ranges::count(input, '\n') +
               int(!input.empty() && !input.ends_with('\n'));
  for (const Point &point : {Point{64, 8}, Point{0, -1}})
    if (std::ranges::count(text.fill(point), '\n') != lines)
      throw std::logic_error("filling in the placeholders moved a line");
  checkIndependentOf("n", text, "input");
}
