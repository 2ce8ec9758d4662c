// One problem of a bundle, loaded on a GPU.
#pragma once

#include "runtime/Gpu.h"
#include "runtime/bundle/Bundle.h"

#include <deque>

namespace xetune::runtime {

/// Memory that a kernel cannot use as it is.
struct BadMemory : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Any number of threads may share one. A size outside its range throws
/// `std::out_of_range`, and any other bad argument `std::invalid_argument`. A
/// formula that fails at the given sizes throws `std::range_error`.
class Launcher {
public:
  /// Keeps references to its arguments.
  Launcher(Gpu &gpu, const Bundle &bundle, const Bundle::Entry &entry,
           Bundle::Fit fit);

  const Bundle::Entry &entry;

  void checkSizes(std::span<const int64_t> sizes) const;
  int64_t scratchBytes(std::span<const int64_t> sizes) const;

  struct Memory {
    std::span<void *const> tensors;
    void *scratch;
    size_t scratchBytes;
    /// See `Argument::isAddress`.
    bool areAddresses;
  };
  void launch(void *queue, std::span<const int64_t> sizes,
              const Memory &memory) const;

private:
  /// A kernel object holds its arguments from when they are set until the
  /// launch is in the queue.
  struct Loaded {
    std::mutex mutex;
    Sequence sequence;
  };

  void checkMemory(const Memory &memory, void *buffer, const std::string &name,
                   int64_t bytes) const;

  Gpu &gpu;
  const Bundle::Table &table;
  mutable std::deque<Loaded> loaded;
};

} // namespace xetune::runtime
