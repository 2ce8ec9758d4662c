#include "codegen/kernels/matmul/Patches.h"

#include "codegen/kernels/Lanes.h"

namespace xetune {

Patches::Element Patches::find(const Index &pixel, const Index &k) const {
  Position place =
      conv.channelsLast
          ? delinearize(narrow(pixel), {0, conv.outHeight, conv.paddedWidth()})
          : delinearize(narrow(pixel), {1, 0, conv.outWidth});
  Position tap =
      conv.channelsLast
          ? delinearize(narrow(k), {0, conv.window[1], conv.channels})
          : delinearize(narrow(k), {0, conv.window[0], conv.window[1]});
  if (!conv.channelsLast)
    std::ranges::rotate(tap, tap.begin() + 1);
  Element element{
      .image = conv.channelsLast
                   ? minimum(place[0], narrow(w.sizeOf(conv.images)) - 1)
                   : image,
      .y = place[1] * conv.stride + tap[0] * conv.dilation - conv.padding,
      .x = place[2] * conv.stride + tap[1] * conv.dilation - conv.padding,
      .channel = tap[2]};
  element.hasRow = (narrow(k) < conv.depth()) & (element.y < conv.height);
  return element;
}

/// The pixels that one tap sees are `stride` apart, and so are a matrix's rows.
Fragments Patches::loadRows(const Place &at, const FragmentLoad &how) const {
  Element first = find(at.row, at.column);
  int64_t before = ceilDiv(conv.padding, conv.stride);
  Position split =
      delinearize(first.x + before * conv.stride, {0, conv.stride});
  // An image narrower than the stride lacks some of those matrices.
  Condition exists = conv.width < conv.stride
                         ? first.hasRow & (split[1] < conv.width)
                         : first.hasRow;
  Index phase =
      conv.width < conv.stride ? zeroUnless(exists, split[1]) : split[1];
  Index start =
      (first.image * conv.height + zeroUnless(exists, first.y)) * conv.width +
      phase;
  Matrix pixels{.name = x.name,
                .address =
                    w.address(x, widen(w.let("pixel", start)) * conv.channels),
                .type = x.type,
                .shape = {conv.width % conv.stride == 0
                              ? conv.width / conv.stride
                              : widen((conv.width + conv.stride - 1 - phase) /
                                      conv.stride),
                          conv.channels},
                .strides = {conv.stride * conv.channels, 1}};
  // Past the end of the matrix, all is zero.
  Index row = zeroUnless(exists, split[0] - before - conv.width) + conv.width;
  return loadFragments(
      w, pixels, {.row = widen(row), .column = widen(first.channel)}, how);
}

Tile Patches::gather(const Element &element) const {
  Condition inside = element.hasRow & (element.x < conv.width);
  Index pixel = element.y * conv.width + element.x;
  int64_t pixels = conv.height * conv.width;
  Index offset = conv.channelsLast ? pixel * conv.channels + element.channel
                                   : element.channel * pixels + pixel;
  // A masked load would be a branch.
  Tile value = lanes::loadChunk(
      w, w.address(x, widen(element.image) * (pixels * conv.channels)), x.type,
      widen(zeroUnless(inside, offset)), 1);
  return w.select(inside, value, w.splatLike(0, value));
}

Tile Patches::gatherRows(const Place &at, int64_t rows) const {
  Element element = find(at.row, at.column + w.laneId());
  std::vector<Tile> values;
  for (int64_t row = 0; row < rows; ++row) {
    values.push_back(gather(element));
    element.x = element.x + conv.stride;
  }
  return lanes::vectorOf(w, values);
}

Tile Patches::gatherColumns(const Place &at, int64_t depth) const {
  std::vector<Tile> values;
  values.reserve(depth);
  for (int64_t row = 0; row < depth; ++row)
    values.push_back(gather(find(at.column + w.laneId(), at.row + row)));
  return lanes::vectorOf(w, values);
}

} // namespace xetune
