#include "measure/Gaps.h"
#include "measure/Verifier.h"
#include "space/Strides.h"
#include "tests/Support.h"

#include <gmock/gmock.h>

#include <cstring>

namespace xetune {
using namespace testing;
using namespace std::string_literals;

TEST(Gaps, ABufferHasTheElementsOfADenseOne) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 50; ++round) {
    Tensor dense{.name = "X", .type = ElementType::F32}, view;
    for (size_t rank = 2 + random() % 3; dense.shape.size() < rank;)
      dense.shape.push_back(oneOf({1, 2, 3, 11}, random));
    view = dense;
    view.strides.assign(dense.shape.size(), 1);
    Shape order(dense.shape.size() - 1);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    for (int64_t next = dense.shape.back(); int64_t dim : order)
      next = dense.shape[dim] *
             (view.strides[dim] = next + oneOf({0, 1, 70}, random));

    Buffer buffer(view);
    buffer.draw(0, [](int64_t i, RandomStream &) { return double(i); });
    std::vector<double> got(product(dense.shape));
    buffer.read(0, got);
    std::vector<float> memory(view.bytes() / 4);
    std::memcpy(memory.data(), buffer.bytes().data(), view.bytes());
    for (int64_t i = 0; i < std::ssize(got); ++i)
      ASSERT_EQ(got[i], i) << join(view.strides);
    // All the rest is NaN or huge.
    EXPECT_EQ(std::ranges::count_if(memory, [](float x) { return x < 1e30; }),
              std::ssize(got));
  }
}

namespace {
/// Copies `width` elements of each row of X, from column `from` on, to Y.
struct Copy : Program {
  Copy(int64_t from, int64_t width) : from(from), width(width) {}
  void run(Buffers &buffers, const WorkgroupSample *) override {
    const std::byte *x = buffers[0].bytes().data();
    std::byte *y = buffers[1].mutableBytes().data();
    int64_t last = buffers[0].tensor().shape[0] - 1;
    for (int64_t row = 0; row < last; ++row)
      std::copy_n(x + 2048 * row + from, width, y + 2048 * row);
    std::copy_n(x + 2048 * last, 1024, y + 2048 * last);
  }
  std::vector<double> time(Buffers &, CacheMode, size_t) override { return {}; }
  int64_t from, width;
};
} // namespace

TEST(Gaps, AKernelMayNeitherUseNorChangeThem) {
  auto cpu = openDevice("cpu");
  // The second is checked in samples.
  for (int64_t rows : {3, 4100}) {
    auto kernel =
        onTarget(canonical({.kernel = "concat",
                            .keys = {{"inputs", Shapes{{rows, 1024}}},
                                     {"dtype", "i8"s},
                                     {stridesKey("X0"), Shape{2048, 1}},
                                     {stridesKey("Y"), Shape{2048, 1}}}}));
    Verifier verifier(*kernel, 1);
    auto verify = [&](Copy copy) {
      return verifier.verify(*cpu, copy, defaultConfig(*kernel));
    };
    EXPECT_THAT(verify({0, 1024}), HasSubstr(rows > 3 ? "sampled" : "in full"));
    EXPECT_THAT([&] { verify({0, 1025}); },
                ThrowsMessage<CandidateError>(
                    HasSubstr("writes between the rows of Y")));
    EXPECT_THAT([&] { verify({1024, 1024}); },
                ThrowsMessage<CandidateError>(HasSubstr("elements are wrong")));
  }
}

} // namespace xetune
