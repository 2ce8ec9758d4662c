#include "xetune-c/Runtime.h"

#include "runtime/bundle/Launcher.h"
#include "runtime/opencl/OpenCl.h"
#include "runtime/ze/LevelZero.h"

#include <algorithm>
#include <utility>

using namespace xetune;
using namespace xetune::runtime;

struct XetuneBundle {
  std::shared_ptr<const Bundle> held;
};

struct XetuneKernel : Launcher {
  using Launcher::Launcher;
};

struct XetuneModule {
  std::shared_ptr<const Bundle> bundle;
  std::unique_ptr<Gpu> gpu;
  std::deque<XetuneKernel> kernels;
};

namespace {
/// An error that names its own status.
struct Failure {
  XetuneStatus status;
  std::string message;
};
} // namespace

static thread_local std::string lastError;

static XetuneStatus failure(XetuneStatus status, std::string message) {
  lastError = std::move(message);
  return status;
}

/// No exception may reach C.
template <typename Work>
static XetuneStatus guarded(const Work &work) {
  try {
    work();
    return XETUNE_OK;
  } catch (const Failure &error) {
    return failure(error.status, error.message);
  } catch (const InputError &error) {
    return failure(XETUNE_BAD_BUNDLE, error.what());
  } catch (const BadMemory &error) {
    return failure(XETUNE_BAD_MEMORY, error.what());
  } catch (const std::out_of_range &error) {
    return failure(XETUNE_OUT_OF_RANGE, error.what());
  } catch (const std::invalid_argument &error) {
    return failure(XETUNE_INVALID_ARGUMENT, error.what());
  } catch (const std::exception &error) {
    return failure(XETUNE_DRIVER_ERROR, error.what());
  }
}

template <typename T>
static T *required(T *pointer, const char *name) {
  if (!pointer)
    throw std::invalid_argument(cat("'", name, "' must not be NULL"));
  return pointer;
}

template <typename T>
static std::span<T> listOf(T *items, size_t count, const char *name) {
  return {count > 0 ? required(items, name) : items, count};
}

const char *xetuneRuntimeError() { return lastError.c_str(); }

XetuneStatus xetuneBundleOpen(const char *path, XetuneBundle **bundle) {
  return guarded([&] {
    *required(bundle, "bundle") = nullptr;
    *bundle =
        new XetuneBundle{std::make_shared<Bundle>(required(path, "path"))};
  });
}

XetuneStatus xetuneBundleCheck(const XetuneBundle *bundle) {
  return guarded([&] { required(bundle, "bundle")->held->check(); });
}

void xetuneBundleClose(XetuneBundle *bundle) { delete bundle; }

static const Bundle::Entry *entryOf(const XetuneBundle *bundle, size_t index) {
  return bundle && index < bundle->held->entries.size()
             ? &bundle->held->entries[index]
             : nullptr;
}

const char *xetuneBundleName(const XetuneBundle *bundle, size_t index) {
  const Bundle::Entry *entry = entryOf(bundle, index);
  return entry ? entry->names[0].c_str() : nullptr;
}

const char *xetuneBundleProblem(const XetuneBundle *bundle, size_t index) {
  const Bundle::Entry *entry = entryOf(bundle, index);
  return entry ? entry->problem.c_str() : nullptr;
}

static XetuneStatus load(decltype(&ze::adopt) adopt, const XetuneBundle *bundle,
                         void *context, void *device, XetuneModule **result) {
  return guarded([&] {
    *required(result, "module") = nullptr;
    auto module = std::make_unique<XetuneModule>();
    module->bundle = required(bundle, "bundle")->held;
    module->gpu =
        adopt(required(context, "context"), required(device, "device"));
    const Bundle &held = *module->bundle;
    const GpuInfo &info = module->gpu->info;
    std::optional<Bundle::Fit> fit = held.targetFor(info.pciId);
    if (!info.isIntelGpu || !fit) {
      std::string message =
          held.archive.path + " has no code for " + info.name + ", only for";
      for (const Bundle::Target &target : held.targets)
        message += " " + target.name;
      throw Failure{XETUNE_WRONG_GPU, message};
    }
    for (const Bundle::Entry &entry : held.entries)
      module->kernels.emplace_back(*module->gpu, held, entry, *fit);
    *result = module.release();
  });
}

XetuneStatus xetuneLoadLevelZero(const XetuneBundle *bundle, void *context,
                                 void *device, XetuneModule **module) {
  return load(ze::adopt, bundle, context, device, module);
}

XetuneStatus xetuneLoadOpenCl(const XetuneBundle *bundle, void *context,
                              void *device, XetuneModule **module) {
  return load(opencl::adopt, bundle, context, device, module);
}

void xetuneUnload(XetuneModule *module) { delete module; }

XetuneStatus xetuneKernelByName(const XetuneModule *module, const char *name,
                                const XetuneKernel **kernel) {
  return guarded([&] {
    *required(kernel, "kernel") = nullptr;
    std::string_view wanted = required(name, "name");
    for (const XetuneKernel &each : required(module, "module")->kernels)
      if (std::ranges::count(each.entry.names, wanted)) {
        *kernel = &each;
        return;
      }
    throw Failure{XETUNE_NOT_FOUND,
                  cat("the bundle has no problem named ", name)};
  });
}

XetuneStatus xetuneKernelByProblem(const XetuneModule *module,
                                   const char *problem,
                                   const XetuneKernel **kernel) {
  return guarded([&] {
    *required(kernel, "kernel") = nullptr;
    const Bundle &bundle = *required(module, "module")->bundle;
    if (auto found = bundle.find(required(problem, "problem")))
      *kernel = &module->kernels[*found];
    else if (auto near = bundle.find(problem, /*anySizes=*/true))
      throw Failure{XETUNE_OUT_OF_RANGE,
                    cat(problem, " is outside the range of ",
                        bundle.entries[*near].problem)};
    else
      throw Failure{XETUNE_NOT_FOUND, cat("the bundle lacks ", problem)};
  });
}

const char *xetuneKernelSize(const XetuneKernel *kernel, size_t index,
                             int64_t *from, int64_t *to) {
  if (!kernel || index >= kernel->entry.sizes.size())
    return nullptr;
  if (from)
    *from = kernel->entry.ranges[index].low;
  if (to)
    *to = kernel->entry.ranges[index].high;
  return kernel->entry.sizes[index].c_str();
}

const char *xetuneKernelTensor(const XetuneKernel *kernel, size_t index) {
  if (!kernel || index >= kernel->entry.tensors.size())
    return nullptr;
  return kernel->entry.tensors[index].name.c_str();
}

static GivenSizes sizesOf(const XetuneKernel *kernel, const int64_t *sizes,
                          size_t count) {
  return required(kernel, "kernel")->checked(listOf(sizes, count, "sizes"));
}

static size_t tensorIndex(const XetuneKernel *kernel, size_t index) {
  if (!xetuneKernelTensor(kernel, index))
    throw std::invalid_argument("the kernel has no such tensor");
  return index;
}

XetuneStatus xetuneTensorBytes(const XetuneKernel *kernel, size_t index,
                               const int64_t *sizes, size_t sizeCount,
                               size_t *bytes) {
  return guarded([&] {
    GivenSizes given = sizesOf(kernel, sizes, sizeCount);
    *required(bytes, "bytes") =
        kernel->tensorBytes(tensorIndex(kernel, index), given);
  });
}

/// Gives the shape or the strides.
static XetuneStatus forEachAxis(Extents (Tensor::*of)() const, const char *name,
                                const XetuneKernel *kernel, size_t index,
                                const int64_t *sizes, size_t sizeCount,
                                int64_t *values, size_t *rank) {
  return guarded([&] {
    GivenSizes given = sizesOf(kernel, sizes, sizeCount);
    Extents extents = (kernel->entry.tensors[tensorIndex(kernel, index)].*of)();
    size_t room = std::exchange(*required(rank, "rank"), extents.size());
    for (size_t i = 0; i < std::min(room, *rank); ++i)
      required(values, name)[i] = extents[i].at(given);
  });
}

XetuneStatus xetuneTensorShape(const XetuneKernel *kernel, size_t index,
                               const int64_t *sizes, size_t sizeCount,
                               int64_t *shape, size_t *rank) {
  return forEachAxis(&Tensor::allExtents, "shape", kernel, index, sizes,
                     sizeCount, shape, rank);
}

XetuneStatus xetuneTensorStrides(const XetuneKernel *kernel, size_t index,
                                 const int64_t *sizes, size_t sizeCount,
                                 int64_t *strides, size_t *rank) {
  return forEachAxis(&Tensor::allStrides, "strides", kernel, index, sizes,
                     sizeCount, strides, rank);
}

int xetuneTensorIsPool(const XetuneKernel *kernel, size_t index) {
  return xetuneKernelTensor(kernel, index) &&
         kernel->entry.tensors[index].isPool;
}

XetuneStatus xetuneTensorCheck(const XetuneKernel *kernel, size_t index,
                               const int64_t *sizes, size_t sizeCount,
                               const int64_t *shape, const int64_t *strides,
                               size_t rank) {
  return guarded([&] {
    GivenSizes given = sizesOf(kernel, sizes, sizeCount);
    auto copyOf = [&](const int64_t *values, const char *name) {
      std::span list = listOf(values, rank, name);
      return Shape(list.begin(), list.end());
    };
    kernel->checkView(tensorIndex(kernel, index), given, copyOf(shape, "shape"),
                      copyOf(strides, "strides"));
  });
}

XetuneStatus xetuneScratchBytes(const XetuneKernel *kernel,
                                const int64_t *sizes, size_t sizeCount,
                                size_t *bytes) {
  return guarded([&] {
    GivenSizes given = sizesOf(kernel, sizes, sizeCount);
    *required(bytes, "bytes") = kernel->scratchBytes(given);
  });
}

/// `to` is a queue, or a function that takes the launches.
template <typename To>
static void launch(const XetuneKernel *kernel, const To &to,
                   const XetuneArguments *arguments, bool areAddresses) {
  const XetuneArguments &given = *required(arguments, "arguments");
  required(kernel, "kernel")
      ->launch(to, sizesOf(kernel, given.sizes, given.sizeCount),
               {.tensors = listOf(given.tensors, given.tensorCount, "tensors"),
                .scratch = given.scratch,
                .scratchBytes = given.scratchBytes,
                .areAddresses = areAddresses});
}

XetuneStatus xetuneLaunch(const XetuneKernel *kernel, void *queue,
                          const XetuneArguments *arguments) {
  return guarded(
      [&] { launch(kernel, required(queue, "queue"), arguments, true); });
}

XetuneStatus xetuneLaunchBuffers(const XetuneKernel *kernel, void *queue,
                                 const XetuneArguments *arguments) {
  return guarded(
      [&] { launch(kernel, required(queue, "queue"), arguments, false); });
}

static XetuneStatus handOver(const Command &command, XetuneSubmit submit,
                             void *user) {
  std::vector<XetuneValue> values;
  values.reserve(command.arguments.size());
  for (const Argument &argument : command.arguments)
    values.push_back({.bits = argument.value,
                      .bytes = argument.bytes,
                      .isAddress = argument.isAddress});
  XetuneCommand plain = {.module = command.kernel.module.get(),
                         .kernel = command.kernel.handle.get(),
                         .arguments = values.data(),
                         .argumentCount = values.size()};
  std::ranges::copy(command.grid, plain.grid);
  std::ranges::copy(command.block, plain.block);
  return submit(&plain, user);
}

XetuneStatus xetuneLaunchWith(const XetuneKernel *kernel, XetuneSubmit submit,
                              void *user, const XetuneArguments *arguments) {
  return guarded([&] {
    required(submit, "submit");
    auto submitAll = [&](const Sequence &sequence) {
      for (const Command &command : sequence)
        if (XetuneStatus status = handOver(command, submit, user);
            status != XETUNE_OK)
          throw Failure{status, "'submit' has failed"};
    };
    launch(kernel, submitAll, arguments, true);
  });
}
