// What a 2D block message can do, from cl_intel_subgroup_2d_block_io.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace xetune {

/// Every tensor starts at a multiple of this many bytes.
constexpr int64_t kTensorAlignment = 64;

/// A matrix in memory. `width` and `pitch` are in bytes.
struct Surface {
  uint64_t base;
  int64_t width, height, pitch;
};

/// The restriction that makes block I/O on `surface` undefined, or null.
const char *brokenSurfaceRule(const Surface &surface);

enum class BlockOp { Read, ReadTransform, ReadTranspose, Write, Prefetch };

/// One message: `count` blocks side by side, each `height` x `width` elements.
struct BlockMessage {
  BlockOp op;
  int64_t bits, height, width, count;
};

/// Whether the extension lists a built-in for this message.
bool isListed(const BlockMessage &message);

/// The size of the elements of the private array that a built-in takes.
int64_t laneUnitBytes(const BlockMessage &message);

/// The listed message that moves a `rows` x `columns` tile with the lane
/// mapping that dpas expects, if there is one.
std::optional<BlockMessage> messageFor(BlockOp op, int64_t bits, int64_t rows,
                                       int64_t columns);

} // namespace xetune
