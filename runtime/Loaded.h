// An executable on a GPU. The tuner times it, and the library launches it.
#pragma once

#include "runtime/Gpu.h"
#include "space/Signature.h"

namespace xetune::runtime {

/// Throws `InputError` for a size that no buffer, grid or the like can have.
int64_t within(int64_t value, int64_t low, int64_t high, const char *what);

class Loaded {
public:
  /// Throws `InputError` if a kernel takes other arguments than its launch has.
  Loaded(Gpu &gpu, Signature given, const Module &module);
  Loaded(const Loaded &) = delete;

  const Signature signature;

  /// Its launches, as `bind` has left them.
  const Sequence &sequence() const { return commands; }

  /// Sets the grids and the arguments, and allocates nothing. `bufferAt` takes
  /// an index into `Signature::buffers`.
  template <typename BufferAt>
  const Sequence &bind(const GivenSizes &sizes, const BufferAt &bufferAt) {
    auto source = sources.begin();
    for (size_t i = 0; Command &command : commands) {
      const Launch &launch = signature.launches[i++];
      for (size_t axis = 0; axis < launch.grid.size(); ++axis)
        command.grid[axis] =
            within(launch.grid[axis].at(sizes), 1, UINT32_MAX, "a grid");
      for (Argument &argument : command.arguments) {
        auto [scalar, buffer] = *source++;
        argument = scalar ? Argument{.value = uint64_t(scalar->value.at(sizes)),
                                     .bytes = scalar->bytes}
                          : bufferAt(buffer);
      }
    }
    return commands;
  }

private:
  Sequence commands;
  /// For each argument of each launch, its scalar, or else its buffer's index.
  std::vector<std::pair<const Scalar *, size_t>> sources;
};

} // namespace xetune::runtime
