#include "space/BlockIo.h"

#include "space/Layout.h"

#include <algorithm>
#include <array>

namespace xetune {

const char *brokenSurfaceRule(const Surface &surface) {
  constexpr int64_t kLimit = int64_t{1} << 24;
  if (surface.base % kTensorAlignment != 0)
    return "the base address must be a multiple of 64 bytes";
  if (surface.width < 64 || surface.width > kLimit)
    return "a row must have from 64 to 2^24 bytes";
  if (surface.width % 4 != 0)
    return "a row must be a multiple of 4 bytes";
  if (surface.height < 1 || surface.height > kLimit)
    return "there must be from 1 to 2^24 rows";
  if (surface.pitch < surface.width || surface.pitch % 16 != 0)
    return "the pitch must be a multiple of 16 bytes, and at least a row";
  // The extension states no limit, but the message's field has 24 bits, and
  // oneDNN avoids exactly 2^24 as broken on Xe2 and Xe3.
  if (surface.pitch >= kLimit)
    return "the pitch must be below 2^24 bytes";
  return nullptr;
}

namespace {
/// Heights and counts are the powers of two in their ranges.
struct Listing {
  BlockOp op;
  int64_t bits, width, minHeight, maxHeight, minCount, maxCount;
};
} // namespace

constexpr auto kListings = std::to_array<Listing>({
    {BlockOp::Read, 8, 32, 1, 32, 1, 2},
    {BlockOp::Read, 8, 16, 8, 32, 4, 4},
    {BlockOp::Read, 16, 16, 1, 32, 1, 2},
    {BlockOp::Read, 32, 8, 1, 32, 1, 2},
    {BlockOp::Read, 32, 16, 1, 32, 1, 1},
    {BlockOp::ReadTransform, 8, 16, 32, 32, 1, 4},
    {BlockOp::ReadTransform, 16, 16, 16, 32, 1, 2},
    // A height of 32 is listed too, but the specification and Intel's compiler
    // disagree on which lane gets what.
    {BlockOp::ReadTranspose, 32, 8, 16, 16, 1, 1},
    {BlockOp::Write, 8, 16, 1, 8, 1, 1},
    {BlockOp::Write, 8, 32, 1, 8, 1, 1},
    {BlockOp::Write, 16, 16, 1, 8, 1, 1},
    {BlockOp::Write, 32, 16, 1, 8, 1, 1},
    {BlockOp::Prefetch, 8, 32, 1, 32, 1, 2},
    {BlockOp::Prefetch, 8, 16, 32, 32, 1, 2},
    {BlockOp::Prefetch, 8, 16, 8, 32, 4, 4},
    {BlockOp::Prefetch, 16, 16, 1, 32, 1, 2},
    {BlockOp::Prefetch, 32, 8, 1, 32, 1, 2},
    {BlockOp::Prefetch, 32, 16, 1, 32, 1, 1},
});

bool isListed(const BlockMessage &m) {
  return isPowerOfTwo(m.height) && isPowerOfTwo(m.count) &&
         std::ranges::any_of(kListings, [&](const Listing &l) {
           return l.op == m.op && l.bits == m.bits && l.width == m.width &&
                  l.minHeight <= m.height && m.height <= l.maxHeight &&
                  l.minCount <= m.count && m.count <= l.maxCount;
         });
}

int64_t laneUnitBytes(const BlockMessage &m) {
  if (m.op == BlockOp::ReadTransform)
    return 4;
  return m.bits / 8 * std::max<int64_t>(1, m.width / kLanes);
}

std::optional<BlockMessage> messageFor(BlockOp op, int64_t bits, int64_t rows,
                                       int64_t columns) {
  // A lane takes one column of a block, or two when they are bytes that are
  // not packed along the rows.
  int64_t width = bits == 8 && op != BlockOp::ReadTransform ? 32 : kLanes;
  BlockMessage message{.op = op,
                       .bits = bits,
                       .height = rows,
                       .width = width,
                       .count = columns / width};
  if (columns % width == 0 && isListed(message))
    return message;
  return std::nullopt;
}

} // namespace xetune
