// conv2d, which has matmul's knobs, rules and cost.
#include "space/Error.h"
#include "space/PerAxis.h"
#include "space/Text.h"
#include "space/matmul/MatmulFamily.h"

namespace xetune {

Convolution::Convolution(const Problem &problem)
    : images(problem.extent("batch")), height(problem.get<int64_t>("height")),
      width(problem.get<int64_t>("width")),
      channels(problem.get<int64_t>("channels")),
      filters(problem.get<int64_t>("filters")),
      window(problem.get<Shape>("window")),
      stride(perAxis(problem, "stride", 2, 1)),
      dilation(perAxis(problem, "dilation", 2, 1)),
      padding(perAxis(problem, "padding", 2, 0)),
      channelsLast(problem.get<std::string>("layout") != "nchw") {
  auto places = [&](int64_t size, size_t axis) {
    int64_t room =
        size + 2 * padding[axis] - (window[axis] - 1) * dilation[axis];
    return room > 0 ? ceilDiv(room, stride[axis]) : 0;
  };
  outHeight = places(height, 0);
  outWidth = places(width, 1);
}

double Convolution::shareOfPixelsRead() const {
  auto along = [&](int64_t size, size_t axis, int64_t places) {
    std::vector<bool> isRead(size);
    for (int64_t tap = 0; tap < window[axis]; ++tap)
      for (int64_t place = 0; place < places; ++place)
        if (int64_t at =
                place * stride[axis] + tap * dilation[axis] - padding[axis];
            at >= 0 && at < size)
          isRead[at] = true;
    return double(std::ranges::count(isRead, true)) / double(size);
  };
  return along(height, 0, outHeight) * along(width, 1, outWidth);
}

static void complete(Problem &problem) {
  constexpr int64_t kMaxTaps = 1024;
  problem.keys.try_emplace("dtype", "f16");
  if (problem.get<std::string>("out") == problem.get<std::string>("dtype"))
    problem.keys.erase("out");
  auto window = problem.get<Shape>("window");
  if (window.size() != 2 || product(window) > kMaxTaps)
    throw InputError(cat("'window' must be a height and a width, such as [3, "
                         "3], with at most ",
                         kMaxTaps, " elements"),
                     "window");
  Convolution conv(problem);
  if (conv.outHeight == 0 || conv.outWidth == 0)
    throw InputError(cat("'window' of ", join(window, "x"),
                         " with a dilation of ", join(conv.dilation, "x"),
                         " is larger than the padded image"),
                     "window");
  // Positions within one image are computed in 32 bits.
  auto pixels = double(conv.height + 2 * conv.padding[0]) *
                double(conv.width + 2 * conv.padding[1] + 8);
  if (std::max(pixels * double(std::max(
                            {conv.channels, conv.filters, conv.images.most})),
               double(conv.depth())) > kMaxSize)
    throw InputError(cat("'height' times 'width', padded, times the largest of "
                         "'batch', 'channels' "
                         "and 'filters' is past the limit of ",
                         kMaxSize),
                     "height");
  checkTensors(problem);
}

static void drawShapes(Problem &problem, std::mt19937_64 &random) {
  problem.keys["height"] = oneOf({1, 3, 7, 8, 14}, random);
  problem.keys["width"] = oneOf({1, 5, 8, 14, 16, 32, 35, 66}, random);
  problem.keys["channels"] = oneOf({1, 3, 16, 24, 32, 32, 64, 96}, random);
  problem.keys["filters"] = oneOf({1, 10, 32, 48, 64, 136}, random);
  int64_t side = oneOf({1, 1, 2, 3, 3, 5}, random);
  problem.keys["window"] = Shape{side, oneOf({side, side, 1, 4}, random)};
  problem.keys["padding"] = oneOf({0, 0, 1, 3}, random);
  for (auto [key, least] :
       {std::pair("stride", 1), {"dilation", 1}, {"padding", 0}})
    if (random() % 3 == 0)
      problem.keys[key] =
          Shape{problem.get<int64_t>(key), least + int64_t(random() % 3)};
}

Family convolutionFamily() {
  auto size = [](const char *name) {
    return Key{.name = name, .kind = Key::Size, .required = true};
  };
  auto step = [](const char *name, Key::Kind kind, int64_t implied) {
    return Key{.name = name,
               .kind = kind,
               .implied = implied,
               .choices = {"height", "width"}};
  };
  return {
      .name = "conv2d",
      .keys = {{.name = "batch",
                .kind = Key::Size,
                .implied = int64_t{1},
                .rangeRank = 1},
               size("height"),
               size("width"),
               size("channels"),
               size("filters"),
               {.name = "window", .kind = Key::SizeList, .required = true},
               step("stride", Key::Size, 1),
               step("dilation", Key::Size, 1),
               step("padding", Key::Count, 0),
               {.name = "layout",
                .kind = Key::Word,
                .implied = "nhwc",
                .choices = {"nhwc", "nchw"}},
               {.name = "dtype", .kind = Key::Type, .choices = {"f16", "bf16"}},
               {.name = "out",
                .kind = Key::Type,
                .choices = {"f32", "f16", "bf16"}},
               epilogueKey()},
      .complete = complete,
      .bind = bindMatmul,
      .drawShapes = drawShapes,
      .selfTestKeys = {{"batch", 32},
                       {"height", 56},
                       {"width", 56},
                       {"channels", 128},
                       {"filters", 128},
                       {"window", Shape{3, 3}},
                       {"padding", 1}}};
}

} // namespace xetune
