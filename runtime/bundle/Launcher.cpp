#include "runtime/bundle/Launcher.h"

namespace xetune::runtime {

using std::to_string;

Launcher::Launcher(Gpu &gpu, const Bundle &bundle, const Bundle::Entry &entry,
                   Bundle::Fit fit)
    : entry(entry), gpu(gpu), table(entry.tables[fit.target]) {
  for (const Bundle::Binary &binary : table.binaries) {
    std::vector<std::string> names;
    for (const Bundle::Launch &launch : binary.launches)
      names.push_back(launch.kernel);
    std::string spirv = bundle.archive.read(binary.spirv);
    std::string native = fit.isNative && !binary.native.empty()
                             ? bundle.archive.read(binary.native)
                             : "";
    Sequence &sequence = loaded.emplace_back().sequence;
    for (const Kernel &kernel : gpu.load({.spirv = spirv,
                                          .native = native,
                                          .buildFlags = binary.buildFlags},
                                         names)) {
      const Bundle::Launch &launch = binary.launches[sequence.size()];
      if (kernel.argumentCount != launch.arguments.size())
        throw BadBundle(bundle.archive.path + " is damaged: " + launch.kernel +
                        " takes " + to_string(kernel.argumentCount) +
                        " arguments, and the manifest lists " +
                        to_string(launch.arguments.size()));
      sequence.push_back(
          {.kernel = kernel,
           .block = launch.block,
           .arguments = std::vector<Argument>(launch.arguments.size())});
    }
  }
}

void Launcher::checkSizes(std::span<const int64_t> sizes) const {
  if (sizes.size() != entry.sizes.size())
    throw std::invalid_argument(entry.names[0] + " takes " +
                                to_string(entry.sizes.size()) + " sizes, not " +
                                to_string(sizes.size()));
  for (size_t i = 0; const Bundle::Size &range : entry.sizes)
    if (int64_t size = sizes[i++]; size < range.low || size > range.high)
      throw std::out_of_range(range.name + " = " + to_string(size) +
                              " is outside the range of " + entry.names[0] +
                              ", " + to_string(range.low) + ".." +
                              to_string(range.high));
}

/// Where the scratch buffer of this number starts in the caller's allocation.
static int64_t offsetOf(const Bundle::Binary &binary, size_t number,
                        const int64_t *sizes) {
  uint64_t offset = 0;
  for (size_t i = 0; i < number; ++i)
    offset += (bytesAt(binary.scratch[i], sizes) + kAlignment - 1) /
              kAlignment * kAlignment;
  return int64_t(offset);
}

int64_t Launcher::scratchBytes(std::span<const int64_t> sizes) const {
  checkSizes(sizes);
  const Bundle::Binary &binary = table.binaries[table.choose(sizes.data())];
  return offsetOf(binary, binary.scratch.size(), sizes.data());
}

static Argument argumentFor(const Launcher::Memory &memory, void *buffer,
                            int64_t offset = 0) {
  return {.value = reinterpret_cast<uint64_t>(buffer) + offset,
          .isAddress = memory.areAddresses};
}

void Launcher::checkMemory(const Memory &memory, void *buffer,
                           const std::string &name, int64_t bytes) const {
  if (!buffer)
    throw std::invalid_argument(name + " is NULL");
  if (const char *why = gpu.whyUnusable(argumentFor(memory, buffer), bytes))
    throw BadMemory(name + " " + why);
}

void Launcher::launch(void *queue, std::span<const int64_t> given,
                      const Memory &memory) const {
  checkSizes(given);
  const int64_t *sizes = given.data();
  if (memory.tensors.size() != entry.tensors.size())
    throw std::invalid_argument(
        entry.names[0] + " takes " + to_string(entry.tensors.size()) +
        " tensors, not " + to_string(memory.tensors.size()));
  for (size_t i = 0; const Bundle::Tensor &tensor : entry.tensors)
    checkMemory(memory, memory.tensors[i++], tensor.name,
                bytesAt(tensor.bytes, sizes));
  size_t which = table.choose(sizes);
  const Bundle::Binary &binary = table.binaries[which];
  if (int64_t bytes = offsetOf(binary, binary.scratch.size(), sizes);
      bytes > 0) {
    static const std::string name = "scratch";
    if (memory.scratchBytes < size_t(bytes))
      throw BadMemory("this launch needs " + to_string(bytes) +
                      " bytes of scratch, not " +
                      to_string(memory.scratchBytes));
    if (binary.scratch.size() > 1 && !memory.areAddresses)
      throw BadMemory(
          "this kernel divides its scratch, and so needs addresses");
    checkMemory(memory, memory.scratch, name, bytes);
  }

  std::scoped_lock lock(loaded[which].mutex);
  Sequence &sequence = loaded[which].sequence;
  for (size_t i = 0; const Bundle::Launch &planned : binary.launches) {
    Launch &launch = sequence[i++];
    for (size_t axis = 0; axis < launch.grid.size(); ++axis)
      launch.grid[axis] = workgroupsAt(planned.grid[axis], sizes);
    for (size_t j = 0; const auto &[kind, number, value] : planned.arguments)
      if (Argument &argument = launch.arguments[j++];
          kind == Bundle::Argument::Scalar)
        argument = {.value = uint64_t(value(sizes)), .bytes = number};
      else if (kind == Bundle::Argument::Tensor)
        argument = argumentFor(memory, memory.tensors[number]);
      else
        argument = argumentFor(memory, memory.scratch,
                               offsetOf(binary, number, sizes));
  }
  gpu.enqueue(queue, sequence);
}

} // namespace xetune::runtime
