// One problem of a bundle, loaded on a GPU.
#pragma once

#include "runtime/Loaded.h"
#include "runtime/bundle/Bundle.h"

#include <deque>

namespace xetune::runtime {

/// Memory that a kernel cannot use as it is.
struct BadMemory : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Any number of threads may share one. A size outside its range throws
/// `std::out_of_range`, and any other bad argument `std::invalid_argument`. A
/// formula that fails at the given sizes throws `InputError`.
class Launcher {
public:
  /// Keeps references to its arguments.
  Launcher(Gpu &gpu, const Bundle &bundle, const Bundle::Entry &entry,
           Bundle::Fit fit);

  const Bundle::Entry &entry;

  /// Checks the sizes against their ranges, and gives them their names.
  GivenSizes checked(std::span<const int64_t> sizes) const;
  int64_t tensorBytes(size_t index, const GivenSizes &sizes) const;
  int64_t scratchBytes(const GivenSizes &sizes) const;
  /// Throws `BadMemory` unless a view of this shape and these strides is the
  /// tensor that the kernel takes.
  void checkView(size_t index, const GivenSizes &sizes, const Shape &shape,
                 const Shape &strides) const;

  struct Memory {
    std::span<void *const> tensors;
    void *scratch;
    size_t scratchBytes;
    /// See `Argument::isAddress`.
    bool areAddresses;
  };
  void launch(void *queue, const GivenSizes &sizes, const Memory &memory) const;
  /// Gives the launches to `submit`, for as long as no other thread binds them.
  void launch(const std::function<void(const Sequence &)> &submit,
              const GivenSizes &sizes, const Memory &memory) const;

private:
  struct Binary {
    Binary(Gpu &gpu, const Executable &executable, bool isNative);
    /// Where the scratch buffer of this number starts in the caller's one.
    int64_t offsetOf(size_t number, const GivenSizes &sizes) const;

    Loaded loaded;
    Extents scratchBytes;
    /// A kernel object holds its arguments from when they are set until the
    /// launch is in the queue.
    std::mutex mutex;
  };

  void checkMemory(const Memory &memory, void *buffer, std::string_view name,
                   int64_t needed) const;

  Gpu &gpu;
  const Bundle::Table &table;
  /// Each tensor's bytes, and its bytes if a pool has only one entry.
  Extents bytesOfTensors, leastBytes;
  mutable std::deque<Binary> binaries;
};

} // namespace xetune::runtime
