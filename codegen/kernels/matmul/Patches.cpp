#include "codegen/kernels/matmul/Patches.h"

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
  Element element{.image =
                      conv.channelsLast
                          ? minimum(place[0], narrow(w.sizeOf(conv.images)) - 1)
                          : image,
                  .y = place[1] * conv.stride[0] + tap[0] * conv.dilation[0] -
                       conv.padding[0],
                  .x = place[2] * conv.stride[1] + tap[1] * conv.dilation[1] -
                       conv.padding[1],
                  .channel = tap[2]};
  element.hasRow = (narrow(k) < conv.depth()) & (element.y < conv.height);
  return element;
}

/// The pixels that one tap sees are `stride` apart, and so are a matrix's rows.
Tile Patches::loadRows(const Place &at, const NamedLayout &layout) const {
  Element first = find(at.row, at.column);
  int64_t stride = conv.stride[1];
  int64_t before = ceilDiv(conv.padding[1], stride);
  Position split = delinearize(first.x + before * stride, {0, stride});
  // An image narrower than the stride lacks some of those matrices.
  Condition exists = conv.width < stride
                         ? first.hasRow & (split[1] < conv.width)
                         : first.hasRow;
  Index phase = conv.width < stride ? zeroUnless(exists, split[1]) : split[1];
  Index y = zeroUnless(exists, first.y);
  Shape strides = stridesOf(x);
  Index start =
      x.strides.empty()
          ? widen(let("pixel",
                      (first.image * conv.height + y) * conv.width + phase)) *
                conv.channels
          : widen(first.image) * strides[0] +
                widen(let("pixel", y * strides[1] + phase * strides[2]));
  Matrix pixels{
      .name = x.name,
      .address = w.address(x, start),
      .type = x.type,
      .shape = {conv.width % stride == 0
                    ? conv.width / stride
                    : widen((conv.width + stride - 1 - phase) / stride),
                conv.channels},
      .strides = {stride * strides[2], 1}};
  // Past the end of the matrix, all is zero.
  Index row = zeroUnless(exists, split[0] - before - conv.width) + conv.width;
  return loadTile(w, pixels,
                  {.row = widen(row), .column = widen(first.channel)},
                  layout.instData, layout);
}

Tile Patches::gatherTile(const Place &at, const Scattering &how) const {
  Index down = narrow(w.coordinates(how.shape, 0));
  Index column = narrow(at.column) + narrow(w.coordinates(how.shape, 1));
  // The rows of a tile of A lie in one row of pixels.
  Element element = conv.channelsLast ? find(at.row, column)
                                      : find(column, narrow(at.row) + down);
  if (conv.channelsLast)
    element.x = element.x + down * conv.stride[1];
  Condition inside = element.hasRow & (element.x < conv.width);
  Index pixel = element.y * conv.width + element.x;
  Shape strides = stridesOf(x);
  Index offset;
  if (!conv.channelsLast)
    offset = element.channel * strides[1] + pixel;
  else if (strides[1] == conv.width * strides[2])
    offset = pixel * strides[2] + element.channel;
  else
    offset = element.y * strides[1] + element.x * strides[2] + element.channel;
  Tile tile = gather(w, w.address(x, widen(element.image) * strides[0]), x.type,
                     zeroUnless(inside, offset), how);
  return select(let("inside", inside), let("X_tile", tile), 0);
}

} // namespace xetune
