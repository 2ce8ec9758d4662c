#include "measure/Buffer.h"

#include "llvm/ADT/APFloat.h"

#include <gtest/gtest.h>

#include <cmath>

namespace xetune {

static const Tensor kTable{"X", ElementType::F32, {1000, 1001}};

static double at(const Buffer &buffer, int64_t index) {
  double value = 0;
  buffer.read(index, {&value, 1});
  return value;
}

TEST(Buffer, MakesOnlyWhatIsReadAndThatOnce) {
  Buffer buffer(kTable);
  std::atomic<int64_t> made = 0;
  buffer.draw(0, [&](int64_t index, RandomStream &) {
    ++made;
    return double(index);
  });
  for (int64_t index : {0, 500'000, 1'000'999, 500'000})
    EXPECT_EQ(at(buffer, index), index);
  EXPECT_LT(made, 200);
  EXPECT_FALSE(buffer.isComplete());
  buffer.bytes();
  EXPECT_EQ(made, product(kTable.shape));
}

TEST(Buffer, ElementsDoNotDependOnTheOrderOfAccess) {
  for (ElementType type : {ElementType::F16, ElementType::I8}) {
    Tensor tensor{"X", type, {77, 131}};
    Buffer whole(tensor);
    Buffer piecemeal(tensor);
    whole.fillBits(5);
    piecemeal.fillBits(5);
    std::vector<double> some(300);
    for (int64_t first : {9000, 127, 4000})
      piecemeal.read(first, some);
    EXPECT_TRUE(std::ranges::equal(whole.bytes(), piecemeal.bytes()));
  }
}

TEST(Buffer, AWriteOutlastsTheMakingOfItsNeighbours) {
  Buffer source(kTable);
  Buffer buffer(kTable);
  source.fillBetween(1, 9, 0);
  buffer.mirror(source);
  buffer.write(700, std::array{-1.0});
  buffer.bytes();
  EXPECT_EQ(at(buffer, 700), -1);
  EXPECT_EQ(at(buffer, 701), at(source, 701));
  EXPECT_GT(at(source, 700), 0);
  buffer.poison();
  EXPECT_EQ(at(buffer, 700), poisonValue(kTable.type));
}

TEST(Buffer, RoundsToEightBitFloatsAsLlvmDoes) {
  using llvm::APFloat;
  for (auto [type, format] :
       {std::pair(ElementType::F8E4M3, &APFloat::Float8E4M3FN()),
        std::pair(ElementType::F8E5M2, &APFloat::Float8E5M2())})
    // These have every midpoint of either format.
    for (int exponent = -22; exponent < 14; ++exponent)
      for (int units = -31; units <= 31; ++units) {
        float tie = std::ldexp(float(units), exponent);
        for (float value :
             {tie, std::nextafter(tie, 1e9F), std::nextafter(tie, -1e9F)}) {
          APFloat number(value);
          bool isInexact = false;
          number.convert(*format, APFloat::rmNearestTiesToEven, &isInexact);
          double got = roundTo(type, value);
          ASSERT_TRUE(number.isNaN() ? std::isnan(got)
                                     : got == number.convertToDouble())
              << value;
        }
      }
}

} // namespace xetune
