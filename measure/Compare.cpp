#include "measure/Compare.h"

#include "measure/Gaps.h"
#include "space/Error.h"
#include "space/Text.h"

#include "llvm/Support/FormatVariadic.h"

#include <bit>
#include <cmath>
#include <set>

namespace xetune {

static bool isWithin(double got, double want, double tolerance,
                     ElementType type) {
  if (tolerance == kUnspecified)
    return true;
  if (std::isnan(want))
    return std::isnan(got);
  if (std::isinf(want) || !std::isfinite(tolerance))
    return got == roundTo(type, want);
  // Rounding keeps order, so the ends of the interval bound the rounded result.
  return std::abs(got - want) <= tolerance ||
         (roundTo(type, want - tolerance) <= got &&
          got <= roundTo(type, want + tolerance));
}

static double halfUlp(ElementType type, double value) {
  return std::ldexp(1, std::max(std::ilogb(value), leastExponentOf(type)) -
                           precisionOf(type));
}

namespace {

/// Counts the elements that are rounded otherwise than the reference's.
class RoundingTally {
public:
  void add(double got, double want) {
    ++seen;
    if (got == want)
      return;
    ++differing;
    if (values.size() < kEnoughValues)
      values.insert(want);
  }
  /// By more than chance explains. One unlucky value may fill many elements, so
  /// there must also be several.
  bool exceeds(double share) const {
    double allowed = share * double(seen);
    return double(differing) > allowed + 3 * std::sqrt(allowed) &&
           values.size() == kEnoughValues;
  }
  int64_t seen = 0, differing = 0;

private:
  static constexpr size_t kEnoughValues = 12;
  std::set<double> values;
};

} // namespace

/// The position in the tensor of the `index`-th element of a piece.
static Shape positionOf(const OutputPiece &piece, int64_t index) {
  Shape position = piece.origin;
  for (size_t dim = position.size(); dim-- > 0; index /= piece.extent[dim])
    position[dim] += index % piece.extent[dim];
  return position;
}

static int64_t indexOf(const Tensor &tensor, const Shape &position) {
  int64_t index = 0;
  for (size_t dim = 0; dim < position.size(); ++dim)
    index = index * tensor.shape[dim] + position[dim];
  return index;
}

static std::string describeMismatch(const Tensor &tensor, const Shape &position,
                                    double got, double want, double tolerance) {
  std::string text =
      llvm::formatv("{0}[{1}] is {2:e8}, not {3:e8} +- {4:e1}", tensor.name,
                    join(position), got, want, tolerance);
  if (std::isnan(got) && std::isnan(want))
    return text + ": the NaN's bits have changed";
  if (isWithin(got, poisonValue(tensor.type), 0, tensor.type))
    return text + ", so it was probably never written";
  return text;
}

void compare(const Buffer &output, const OutputPiece &piece,
             const Expected &expected, std::string_view inputs) {
  const Tensor &tensor = output.tensor();
  int64_t elements = std::ssize(expected.values);
  RoundingTally tally;
  auto matches = [&](double got, double want, double tolerance) {
    // A double keeps every bit of each narrower type.
    if (expected.isBitwise)
      return std::bit_cast<uint64_t>(got) == std::bit_cast<uint64_t>(want);
    if (expected.rounded && std::isfinite(want)) {
      tolerance += halfUlp(tensor.type, want);
      if (std::abs(want) >= expected.rounded->leastSize)
        tally.add(got, want);
    }
    return isWithin(got, want, tolerance, tensor.type);
  };

  std::vector<double> row(piece.extent.back());
  std::string first;
  int64_t wrong = 0;
  for (int64_t start = 0; start < elements; start += std::ssize(row)) {
    output.read(indexOf(tensor, positionOf(piece, start)), row);
    for (int64_t i = start; double got : row) {
      double want = expected.values[i];
      double tolerance = expected.tolerances[i];
      if (!matches(got, want, tolerance) && wrong++ == 0)
        first = describeMismatch(tensor, positionOf(piece, i), got, want,
                                 tolerance);
      ++i;
    }
  }
  if (wrong == 0 && expected.rounded &&
      tally.exceeds(expected.rounded->share)) {
    wrong = tally.differing;
    first =
        cat("each is close, but too many differ from the reference's, so ",
            tensor.name, " loses precision or is not rounded once, to nearest");
  }
  if (wrong > 0)
    throw CandidateError(Status::WrongResult,
                         cat(wrong, " of ", elements, " elements are wrong on ",
                             inputs, ": ", first));
}

void checkGaps(Buffer &output, const OutputPiece &piece) {
  const Tensor &tensor = output.tensor();
  if (tensor.strides.empty())
    return;
  Gaps gaps(tensor);
  const LazyBytes &memory = output.lazyBytes();
  int64_t size = byteSize(tensor.type);
  auto check = [&](const Gaps::Run &run) {
    if (run.index >= 0)
      return;
    memory.need(run.offset * size, run.count * size);
    for (int64_t at = run.offset * size; at < (run.offset + run.count) * size;
         ++at)
      if (memory.data()[at] != kPoison)
        throw CandidateError(Status::WrongResult,
                             cat("the kernel writes between the rows of ",
                                 tensor.name, ", at element ", at / size,
                                 " of its memory"));
  };
  int64_t end = tensor.bytes() / size;
  if (piece.extent == tensor.shape)
    return gaps.forEachRun(0, end, check);
  constexpr int64_t kNear = 256;
  int64_t width = piece.extent.back();
  for (int64_t start = 0; start < product(piece.extent); start += width) {
    int64_t row = offsetOf(tensor, indexOf(tensor, positionOf(piece, start)));
    gaps.forEachRun(std::max<int64_t>(row - kNear, 0),
                    std::min(row + width + kNear, end), check);
  }
}

} // namespace xetune
