#include "measure/sim/Survey.h"

#include <algorithm>
#include <cmath>

namespace xetune::sim {

constexpr uint64_t kLineBytes = 64;

uint64_t Survey::addTensor(int64_t bytes, std::span<const std::byte> contents) {
  tensors.push_back({bytes, contents});
  return uint64_t{tensors.size()} << kTensorBits;
}

void Survey::noteLoad(uint32_t index) {
  runsOfLoads.resize(std::max<size_t>(runsOfLoads.size(), index + 1));
  traffic.turns = std::max(traffic.turns, ++runsOfLoads[index]);
}

const Survey::Tensor &Survey::touch(uint64_t address, int64_t bytes,
                                    bool writes) {
  // Zeros may send a kernel that is right outside its tensors, so an address
  // belongs to the nearest one.
  size_t nearest = ((address >> (kTensorBits - 1)) + 1) / 2;
  if (nearest < 1 || nearest > tensors.size())
    throw Undefined("an access is outside every tensor");
  Tensor &tensor = tensors[nearest - 1];
  (writes ? tensor.isWritten : tensor.isRead) = true;
  for (uint64_t line = address / kLineBytes;
       line * kLineBytes < address + bytes; ++line)
    if (std::exchange(lastLine, line) != line) {
      traffic.l1Bytes += kLineBytes;
      traffic.l2Bytes += lines.insert(line).second ? kLineBytes : 0;
    }
  return tensor;
}

std::byte *Survey::reach(uint64_t address, int64_t bytes, bool writes) {
  std::span<const std::byte> contents = touch(address, bytes, writes).contents;
  room.assign(bytes, {});
  if (uint64_t offset = address % (uint64_t{1} << kTensorBits);
      offset + bytes <= contents.size())
    std::ranges::copy(contents.subspan(offset, bytes), room.begin());
  return room.data();
}

int64_t Survey::reachBlocks(const BlockMessage &message,
                            const BlockArguments &at) {
  int64_t elementBytes = message.bits / 8;
  int64_t begin = std::max(at.x, 0) * elementBytes;
  int64_t end = std::min<int64_t>(
      (at.x + message.width * message.count) * elementBytes, at.width);
  int64_t moved = 0;
  for (int64_t y = std::max(at.y, 0);
       begin < end && y < std::min<int64_t>(at.y + message.height, at.height);
       ++y, moved += end - begin)
    touch(at.base + y * at.pitch + begin, end - begin,
          message.op == BlockOp::Write);
  return moved;
}

Counts Survey::extrapolate(Counts sampled, int64_t workgroups) const {
  // A double holds every whole number up to this.
  constexpr double kMost = 0x1p53;
  sampled += traffic;
  double scale = double(workgroups) / double(sampled.workgroups);
  Counts whole;
  for (const CountField &field : kCountFields)
    whole.*field.member =
        std::llround(std::min(double(sampled.*field.member) * scale, kMost));
  for (const Tensor &tensor : tensors) {
    whole.memoryReadBytes += tensor.isRead ? tensor.bytes : 0;
    whole.memoryWriteBytes += tensor.isWritten ? tensor.bytes : 0;
  }
  whole.memoryReadBytes = std::min(whole.memoryReadBytes, whole.l2Bytes);
  whole.memoryWriteBytes = std::min(whole.memoryWriteBytes, whole.storeBytes);
  return whole;
}

} // namespace xetune::sim
