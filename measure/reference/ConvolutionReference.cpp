// A convolution by its definition, one row of pixels at a time.
#include "measure/reference/MatmulInputs.h"
#include "measure/reference/Products.h"

#include <tbb/parallel_for.h>

namespace xetune {

using products::Matrix;

namespace {

/// A tensor of images, or a box of one, whichever way its axes are ordered.
struct Axes {
  Axes(const Convolution &conv, const Shape &sizes)
      : channelsLast(conv.channelsLast), image(sizes[0]),
        y(sizes[channelsLast ? 1 : 2]), x(sizes[channelsLast ? 2 : 3]),
        plane(sizes[channelsLast ? 3 : 1]) {}

  /// An element's offset, if the fields are the tensor's extents.
  int64_t offsetOf(int64_t n, int64_t row, int64_t column, int64_t c) const {
    return channelsLast ? ((n * y + row) * x + column) * plane + c
                        : ((n * plane + c) * y + row) * x + column;
  }

  bool channelsLast;
  int64_t image, y, x, plane;
};

} // namespace

static double elementOf(const Buffer &buffer, int64_t offset) {
  double value = 0;
  buffer.read(offset, {&value, 1});
  return value;
}

/// A column for each filter of the box, and a row for each tap and channel.
static Matrix readFilters(const Convolution &conv, const Buffer &w,
                          int64_t first, int64_t count) {
  int64_t taps = product(conv.window);
  return Matrix::NullaryExpr(
      conv.depth(), count, [&](int64_t k, int64_t column) {
        int64_t filter = first + column;
        return elementOf(w, conv.channelsLast
                                ? k * conv.filters + filter
                                : (filter * conv.channels + k % conv.channels) *
                                          taps +
                                      k / conv.channels);
      });
}

ExpectedOutputs convolutionReference(const ReferenceRequest &request) {
  Matmul mm(request.problem);
  Convolution conv(request.problem);
  Axes origin(conv, request.origin);
  Axes box(conv, request.extent);
  Axes input(conv, request.buffers.front().tensor().shape);
  Axes output(conv, request.buffers.back().tensor().shape);
  Matrix filters =
      readFilters(conv, request.buffers[1], origin.plane, box.plane);
  Expected expected{std::vector<double>(product(request.extent)),
                    std::vector<double>(product(request.extent))};
  tbb::parallel_for(int64_t{0}, box.image * box.y, [&](int64_t line) {
    int64_t image = origin.image + line / box.y;
    int64_t row = origin.y + line % box.y;
    auto patches = [&](int64_t pixel, int64_t k) {
      int64_t tap = k / conv.channels;
      int64_t y = row * conv.stride[0] +
                  tap / conv.window[1] * conv.dilation[0] - conv.padding[0];
      int64_t x = (origin.x + pixel) * conv.stride[1] +
                  tap % conv.window[1] * conv.dilation[1] - conv.padding[1];
      bool isPadding = y < 0 || y >= conv.height || x < 0 || x >= conv.width;
      return isPadding
                 ? 0
                 : elementOf(request.buffers[0],
                             input.offsetOf(image, y, x, k % conv.channels));
    };
    products::Result result =
        products::multiply(mm, request.fill, [&](int64_t first, int64_t depth) {
          return products::Operands{
              .a = Matrix::NullaryExpr(box.x, depth,
                                       [&](int64_t pixel, int64_t k) {
                                         return patches(pixel, first + k);
                                       }),
              .b = filters.middleRows(first, depth)};
        });
    products::applyEpilogue(
        mm, request.fill, result, [&](const std::string &name) -> Matrix {
          const Buffer &buffer = named(request.buffers, name);
          return Matrix::NullaryExpr(
              box.x, box.plane, [&](int64_t pixel, int64_t column) {
                int64_t filter = origin.plane + column;
                return elementOf(buffer, name == "bias"
                                             ? filter
                                             : output.offsetOf(image, row,
                                                               origin.x + pixel,
                                                               filter));
              });
        });
    for (int64_t pixel = 0; pixel < box.x; ++pixel)
      for (int64_t column = 0; column < box.plane; ++column) {
        int64_t at = box.offsetOf(line / box.y, line % box.y, pixel, column);
        expected.values[at] = result.values(pixel, column);
        expected.tolerances[at] = result.errors(pixel, column);
      }
  });
  return expected;
}

} // namespace xetune
