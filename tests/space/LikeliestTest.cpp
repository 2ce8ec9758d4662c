#include "space/Likeliest.h"
#include "space/Bound.h"
#include "space/Error.h"
#include "space/Text.h"
#include "tests/Support.h"

#include <gtest/gtest.h>

#include <cmath>

namespace xetune {

using Random = std::mt19937_64;

/// From one element to a model's largest layers, and mostly aligned.
static int64_t anySize(Random &random) {
  auto size = int64_t(std::exp2(double(random() % 1500) / 100));
  return random() % 4 && size > 16 ? roundUp(size, 32) : size;
}

static Problem anyProblem(const Family &family, Random &random) {
  while (true) {
    Problem problem{family.name};
    for (const Key &key : family.keys)
      if (key.kind == Key::Size && (key.required || random() % 4 == 0))
        problem.keys[key.name] =
            key.required ? anySize(random) : int64_t(1 + random() % 4);
      else if (key.kind == Key::Flag)
        problem.keys[key.name] = random() % 3 == 0;
      else if (key.kind == Key::WordList && random() % 2)
        problem.keys[key.name] =
            Strings{key.choices[random() % key.choices.size()]};
      else if ((key.kind == Key::Type || key.kind == Key::Word) &&
               !key.choices.empty())
        problem.keys[key.name] = key.choices[random() % key.choices.size()];
    if (family.drawShapes)
      family.drawShapes(problem, random);
    // A family draws small sizes, for the sweep.
    for (const char *name : {"k", "channels", "filters"})
      if (problem.keys.contains(name) && problem.get<int64_t>(name) < 2048)
        std::get<int64_t>(problem.keys[name]) <<= random() % 6;
    try {
      return canonical(problem);
    } catch (const InputError &) {
      continue; // These keys do not go together.
    }
  }
}

static void checkBounds(const Kernel &kernel, const Space &whole) {
  TilingBound bound = dynamic_cast<const Bounded &>(kernel).tilingBound();
  size_t tileKnobs = std::ranges::count(kernel.knobs, 0, &Knob::group);
  for (const Space::Block &block : whole.blocks())
    for (size_t known : {bound.outerKnobs, tileKnobs})
      ASSERT_LE(bound.leastUs(block.base, known),
                kernel.estimate(block.base).timeUs)
          << known << " knobs of " << describe(kernel.toConfig(block.base));
}

TEST(Likeliest, GivesTheAnswersOfTheWholeSpace) {
  constexpr int kProblemsOfEach = 60;
  Random random(1);
  size_t allBlocks = 0, builtBlocks = 0;
  for (const char *family :
       {"matmul", "scaled_matmul", "grouped_matmul", "conv2d"})
    for (int i = 0; i < kProblemsOfEach; ++i) {
      auto kernel =
          bindKernel(anyProblem(findFamily(family), random),
                     builtInTargets()[random() % builtInTargets().size()]);
      SCOPED_TRACE(cat(describe(kernel->problem), " on ", kernel->target.name));
      BuiltSpace whole = buildSpace(*kernel);
      checkBounds(*kernel, whole.space);

      // A member, and a mixture of members that is seldom one.
      std::vector<Point> wanted(2,
                                whole.space.at(random() % whole.space.size()));
      for (size_t knob = 0; knob < kernel->knobs.size(); ++knob)
        wanted[1][knob] = whole.space.at(random() % whole.space.size())[knob];
      BuiltSpace part = buildLikeliest(*kernel, {}, wanted);
      EXPECT_EQ(defaultConfig(*kernel, part), defaultConfig(*kernel, whole));
      for (const Point &point : wanted)
        EXPECT_EQ(part.space.nearest(point), whole.space.nearest(point));
      allBlocks += whole.space.blocks().size();
      builtBlocks += part.space.blocks().size();
    }
  EXPECT_LT(builtBlocks, allBlocks / 10);
}

} // namespace xetune
