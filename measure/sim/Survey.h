// Takes the place of the tensors in a run that only counts, so that a problem
// of any size needs no memory and no arithmetic on matrices.
#pragma once

#include "measure/emulator/Memory.h"
#include "space/BinaryInfo.h"

#include "llvm/ADT/DenseSet.h"

#include <span>

namespace xetune::sim {

class Survey {
public:
  /// Returns the tensor's address. It reads as zeros past `contents`, and keeps
  /// nothing that is stored.
  uint64_t addTensor(int64_t bytes, std::span<const std::byte> contents);
  /// Whether an address is a tensor's, and not the host's.
  static bool isTensor(uint64_t address) { return address >> kTensorBits != 0; }

  void startWorkgroup() { lines.clear(); }
  void startMessage() { lastLine = 0; }
  /// The instruction of this index loads from a tensor.
  void noteLoad(uint32_t index);
  /// Notes an access, and returns room for it that holds what a load finds.
  std::byte *reach(uint64_t address, int64_t bytes, bool writes);
  /// Notes the part of a block message that lies in its matrix, and returns the
  /// bytes of that.
  int64_t reachBlocks(const BlockMessage &message, const BlockArguments &at);

  /// The counts of a whole grid, given those of the workgroups that have run.
  Counts extrapolate(Counts sampled, int64_t workgroups) const;

private:
  static constexpr int kTensorBits = 48;

  struct Tensor {
    int64_t bytes;
    std::span<const std::byte> contents;
    bool isRead = false, isWritten = false;
  };
  const Tensor &touch(uint64_t address, int64_t bytes, bool writes);

  std::vector<Tensor> tensors;
  Counts traffic;
  std::vector<int64_t> runsOfLoads;
  /// The cache lines of the current workgroup, and the latest of its message.
  llvm::DenseSet<uint64_t> lines;
  uint64_t lastLine = 0;
  std::vector<std::byte> room;
};

} // namespace xetune::sim
