// A 2-D convolution, which runs as a product of its filters and of a matrix of
// patches that is never stored.
#pragma once

#include "space/Problem.h"

namespace xetune {

/// With the channels last, the patches are A, and a row of C is a pixel. With
/// the channels first they are B, and each image is one matrix of a batch.
struct Convolution {
  explicit Convolution(const Problem &problem);

  Extent images;
  int64_t height, width, channels, filters;
  /// Each has the height's and then the width's.
  Shape window, stride, dilation, padding;
  bool channelsLast;
  int64_t outHeight, outWidth;

  /// The elements of one patch.
  int64_t depth() const { return product(window) * channels; }
  /// With the channels last, the rows of C that stand for a row of pixels. They
  /// are whole dpas operands, so that none spans two rows of an image.
  int64_t paddedWidth() const { return roundUp(outWidth, 8); }
  /// Whether each patch is one pixel, so that X is the matrix as it is.
  bool isPointwise() const {
    return product(window) == 1 && stride == Shape{1, 1} &&
           padding == Shape{0, 0};
  }
  /// The share of X's pixels that lie in some patch.
  double shareOfPixelsRead() const;

  Extents shapeOfX() const { return arranged(height, width, channels); }
  Extents shapeOfY() const { return arranged(outHeight, outWidth, filters); }
  Extents shapeOfW() const {
    return channelsLast ? Extents{window[0], window[1], channels, filters}
                        : Extents{filters, channels, window[0], window[1]};
  }

private:
  Extents arranged(int64_t rows, int64_t columns, int64_t planes) const {
    return channelsLast ? Extents{images, rows, columns, planes}
                        : Extents{images, planes, rows, columns};
  }
};

} // namespace xetune
