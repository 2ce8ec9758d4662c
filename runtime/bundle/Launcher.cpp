#include "runtime/bundle/Launcher.h"

#include "space/Strides.h"

namespace xetune::runtime {

static Extents byteCountsOf(const std::vector<Tensor> &tensors) {
  Extents counts;
  for (const Tensor &tensor : tensors)
    counts.push_back(tensor.byteCount());
  return counts;
}

/// A pool may have a single entry.
static std::vector<Tensor> withSmallestPools(std::vector<Tensor> tensors) {
  for (Tensor &tensor : tensors)
    if (tensor.isPool) {
      tensor.extents = tensor.allExtents();
      tensor.extents[0] = tensor.shape[0] = 1;
    }
  return tensors;
}

static int64_t bytesAt(const Extent &bytes, const GivenSizes &sizes) {
  return within(bytes.at(sizes), 1, kMostBytes, "a count of bytes");
}

Launcher::Binary::Binary(Gpu &gpu, const Executable &executable, bool isNative)
    : loaded(gpu, executable.signature,
             {.spirv = executable.spirv,
              .native = isNative ? std::string_view(executable.native) : "",
              .buildFlags = executable.buildFlags}),
      scratchBytes(byteCountsOf(executable.signature.scratch)) {}

int64_t Launcher::Binary::offsetOf(size_t number,
                                   const GivenSizes &sizes) const {
  int64_t offset = 0;
  for (size_t i = 0; i < number; ++i)
    offset += roundUp(bytesAt(scratchBytes[i], sizes), kTensorAlignment);
  return offset;
}

Launcher::Launcher(Gpu &gpu, const Bundle &bundle, const Bundle::Entry &entry,
                   Bundle::Fit fit)
    : entry(entry), gpu(gpu), table(entry.tables[fit.target]),
      bytesOfTensors(byteCountsOf(entry.tensors)),
      leastBytes(byteCountsOf(withSmallestPools(entry.tensors))) {
  for (const Bundle::Binary &binary : table.binaries)
    binaries.emplace_back(gpu, bundle.executable(entry, binary), fit.isNative);
}

GivenSizes Launcher::checked(std::span<const int64_t> sizes) const {
  if (sizes.size() != entry.sizes.size())
    throw std::invalid_argument(cat(entry.names[0], " takes ",
                                    entry.sizes.size(), " sizes, not ",
                                    sizes.size()));
  for (size_t i = 0; i < sizes.size(); ++i)
    if (const Bundle::Range &range = entry.ranges[i];
        sizes[i] < range.low || sizes[i] > range.high)
      throw std::out_of_range(cat(entry.sizes[i], " = ", sizes[i],
                                  " is outside the range of ", entry.names[0],
                                  ", ", range.low, "..", range.high));
  return {.names = entry.sizes, .values = sizes.data()};
}

int64_t Launcher::tensorBytes(size_t index, const GivenSizes &sizes) const {
  return bytesAt(bytesOfTensors[index], sizes);
}

int64_t Launcher::scratchBytes(const GivenSizes &sizes) const {
  const Binary &binary = binaries[table.choose(sizes.values)];
  return binary.offsetOf(binary.scratchBytes.size(), sizes);
}

void Launcher::checkView(size_t index, const GivenSizes &sizes,
                         const Shape &shape, const Shape &strides) const {
  const Tensor &tensor = entry.tensors[index];
  auto valuesOf = [&](const Extents &extents) {
    Shape values;
    for (const Extent &extent : extents)
      values.push_back(extent.at(sizes));
    return values;
  };
  Shape wanted = valuesOf(tensor.allExtents());
  if (tensor.isPool && !shape.empty())
    wanted[0] = std::max<int64_t>(shape[0], 1);
  if (shape != wanted)
    throw BadMemory(cat(tensor.name, " is [", join(shape), "], but ",
                        entry.names[0], " takes [", join(wanted), "]"));
  if (!hasStrides(tensor, strides, sizes))
    throw BadMemory(cat("the strides of ", tensor.name, " are [", join(strides),
                        "], but ", entry.names[0], " takes [",
                        join(valuesOf(tensor.allStrides())), "]"));
}

static Argument argumentFor(const Launcher::Memory &memory, void *buffer,
                            int64_t offset = 0) {
  return {.value = reinterpret_cast<uint64_t>(buffer) + offset,
          .isAddress = memory.areAddresses};
}

void Launcher::checkMemory(const Memory &memory, void *buffer,
                           std::string_view name, int64_t needed) const {
  if (!buffer)
    throw std::invalid_argument(cat(name, " is NULL"));
  if (const char *why = gpu.whyUnusable(argumentFor(memory, buffer), needed))
    throw BadMemory(cat(name, " ", why));
}

void Launcher::launch(void *queue, const GivenSizes &sizes,
                      const Memory &memory) const {
  launch([&](const Sequence &sequence) { gpu.enqueue(queue, sequence); }, sizes,
         memory);
}

void Launcher::launch(const std::function<void(const Sequence &)> &submit,
                      const GivenSizes &sizes, const Memory &memory) const {
  size_t count = entry.tensors.size();
  if (memory.tensors.size() != count)
    throw std::invalid_argument(cat(entry.names[0], " takes ", count,
                                    " tensors, not ", memory.tensors.size()));
  for (size_t i = 0; i < count; ++i)
    checkMemory(memory, memory.tensors[i], entry.tensors[i].name,
                bytesAt(leastBytes[i], sizes));
  Binary &binary = binaries[table.choose(sizes.values)];
  if (int64_t needed = binary.offsetOf(binary.scratchBytes.size(), sizes)) {
    if (memory.scratchBytes < size_t(needed))
      throw BadMemory(cat("this launch needs ", needed,
                          " bytes of scratch, not ", memory.scratchBytes));
    if (binary.scratchBytes.size() > 1 && !memory.areAddresses)
      throw BadMemory(
          "this kernel divides its scratch, and so needs addresses");
    checkMemory(memory, memory.scratch, "scratch", needed);
  }

  std::scoped_lock lock(binary.mutex);
  submit(binary.loaded.bind(sizes, [&](size_t i) {
    return i < count ? argumentFor(memory, memory.tensors[i])
                     : argumentFor(memory, memory.scratch,
                                   binary.offsetOf(i - count, sizes));
  }));
}

} // namespace xetune::runtime
