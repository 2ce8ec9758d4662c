// Submits the kernels of a bundle to a sycl::queue, in order with its other
// work. It is all in this header, since it must be built against the
// application's own SYCL, which is DPC++ on Level Zero or on OpenCL. Link
// libxetune-runtime.
//
// A launch that is appended to the queue's native command list is unknown to
// SYCL, whose waits may miss it. So each of the driver's kernels is wrapped in
// a sycl::kernel, and submitted like any other.
#pragma once

#include "xetune-c/Runtime.h"

#include <sycl/sycl.hpp>

#include <cstdint>
#include <dlfcn.h>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace xetune {

/// A failure of the runtime library. SYCL's own are thrown as they are.
struct SyclError : std::runtime_error {
  SyclError(XetuneStatus status, const std::string &message)
      : std::runtime_error(message), status(status) {}

  XetuneStatus status;
};

/// Two launches that may overlap need scratch of their own.
struct SyclScratch {
  void *memory = nullptr;
  size_t bytes = 0;
};

/// A bundle on a queue's device. Any number of threads may share it.
class SyclModule {
public:
  /// The bundle may be closed afterwards.
  SyclModule(const XetuneBundle *bundle, sycl::queue queue)
      : queue(std::move(queue)), module(load(bundle), xetuneUnload) {}
  SyclModule(const std::string &path, sycl::queue queue)
      : SyclModule(open(path).get(), std::move(queue)) {}
  SyclModule(const SyclModule &) = delete;
  SyclModule &operator=(const SyclModule &) = delete;

  /// Waits for its own queue. Its launches on any other must have ended.
  ~SyclModule() {
    try {
      queue.wait();
    } catch (const sycl::exception &) {
      // The device is lost, and with it whatever was running.
    }
  }

  /// For the queries of xetune-c/Runtime.h. Launch only through this class,
  /// since SYCL may set a kernel's arguments after `submit` has returned.
  const XetuneModule *get() const { return module.get(); }

  const XetuneKernel *kernel(const std::string &name) const {
    const XetuneKernel *found = nullptr;
    check(xetuneKernelByName(get(), name.c_str(), &found));
    return found;
  }

  size_t scratchBytes(const XetuneKernel *kernel,
                      const std::vector<int64_t> &sizes) const {
    size_t bytes = 0;
    check(xetuneScratchBytes(kernel, sizes.data(), sizes.size(), &bytes));
    return bytes;
  }

  /// Does not wait. `tensors` are in USM of the queue's context. A queue that
  /// is out of order needs `after`, and the event, which ends with the kernel.
  sycl::event submit(const XetuneKernel *kernel,
                     const std::vector<int64_t> &sizes,
                     const std::vector<void *> &tensors,
                     SyclScratch scratch = {},
                     const std::vector<sycl::event> &after = {}) const {
    return submitTo(queue, kernel,
                    {sizes.data(), sizes.size(), tensors.data(), tensors.size(),
                     scratch.memory, scratch.bytes},
                    after);
  }

  /// The same, for any queue of the same context and device.
  sycl::event submitTo(sycl::queue to, const XetuneKernel *kernel,
                       const XetuneArguments &arguments,
                       std::vector<sycl::event> after = {}) const {
    if (to.get_context() != queue.get_context() ||
        to.get_device() != queue.get_device())
      throw SyclError(XETUNE_INVALID_ARGUMENT,
                      "the queue has another context or device than the one "
                      "that the bundle was loaded for");
    std::exception_ptr thrown;
    auto submitOne = [&](const XetuneCommand &command) {
      // No exception may pass through the C library.
      try {
        after = {submitCommand(to, command, after)};
        return XETUNE_OK;
      } catch (...) {
        thrown = std::current_exception();
        return XETUNE_DRIVER_ERROR;
      }
    };
    XetuneStatus status = xetuneLaunchWith(
        kernel,
        [](const XetuneCommand *command, void *function) {
          return (*static_cast<decltype(submitOne) *>(function))(*command);
        },
        &submitOne, &arguments);
    if (thrown)
      std::rethrow_exception(thrown);
    check(status);
    return after.front();
  }

private:
  static constexpr sycl::backend kLevelZero =
                                     sycl::backend::ext_oneapi_level_zero,
                                 kOpenCl = sycl::backend::opencl;

  static void check(XetuneStatus status) {
    if (status != XETUNE_OK)
      throw SyclError(status, xetuneRuntimeError());
  }

  static std::shared_ptr<XetuneBundle> open(const std::string &path) {
    XetuneBundle *bundle = nullptr;
    check(xetuneBundleOpen(path.c_str(), &bundle));
    return {bundle, xetuneBundleClose};
  }

  /// `get_native` retains an OpenCL object, though the queue keeps it alive.
  /// SYCL has loaded OpenCL, so the application need not link it for this.
  template <typename Handle>
  static Handle borrowed(Handle handle, const char *release) {
    if (void *library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_NOLOAD)) {
      reinterpret_cast<cl_int (*)(Handle)>(dlsym(library, release))(handle);
      dlclose(library);
    }
    return handle;
  }

  XetuneModule *load(const XetuneBundle *bundle) const {
    sycl::context context = queue.get_context();
    sycl::device device = queue.get_device();
    XetuneModule *loaded = nullptr;
    if (queue.get_backend() == kLevelZero)
      check(xetuneLoadLevelZero(bundle, sycl::get_native<kLevelZero>(context),
                                sycl::get_native<kLevelZero>(device), &loaded));
    else if (queue.get_backend() == kOpenCl)
      check(xetuneLoadOpenCl(
          bundle,
          borrowed(sycl::get_native<kOpenCl>(context), "clReleaseContext"),
          borrowed(sycl::get_native<kOpenCl>(device), "clReleaseDevice"),
          &loaded));
    else
      throw SyclError(XETUNE_WRONG_GPU,
                      "the queue is neither Level Zero's nor OpenCL's");
    return loaded;
  }

  sycl::kernel wrap(const XetuneCommand &command) const {
    sycl::context context = queue.get_context();
    if (queue.get_backend() == kOpenCl)
      return sycl::make_kernel<kOpenCl>(static_cast<cl_kernel>(command.kernel),
                                        context);
    constexpr auto kKeep = sycl::ext::oneapi::level_zero::ownership::keep;
    auto code =
        sycl::make_kernel_bundle<kLevelZero, sycl::bundle_state::executable>(
            {static_cast<ze_module_handle_t>(command.module), kKeep}, context);
    return sycl::make_kernel<kLevelZero>(
        {code, static_cast<ze_kernel_handle_t>(command.kernel), kKeep},
        context);
  }

  /// There is one wrapper for each kernel, since the wrapper holds the lock
  /// under which SYCL sets the arguments.
  sycl::kernel wrapperOf(const XetuneCommand &command) const {
    std::scoped_lock lock(mutex);
    auto found = wrappers.find(command.kernel);
    if (found == wrappers.end())
      found = wrappers.emplace(command.kernel, wrap(command)).first;
    return found->second;
  }

  static void setArgument(sycl::handler &handler, int index,
                          const XetuneValue &value) {
    if (value.isAddress)
      handler.set_arg(index, reinterpret_cast<void *>(value.bits));
    else if (value.bytes == 1)
      handler.set_arg(index, uint8_t(value.bits));
    else if (value.bytes == 2)
      handler.set_arg(index, uint16_t(value.bits));
    else if (value.bytes == 4)
      handler.set_arg(index, uint32_t(value.bits));
    else
      handler.set_arg(index, uint64_t(value.bits));
  }

  sycl::event submitCommand(sycl::queue &to, const XetuneCommand &command,
                            const std::vector<sycl::event> &after) const {
    // In SYCL, x is the last axis.
    auto rangeOf = [](const int64_t *xyz) {
      return sycl::range<3>(xyz[2], xyz[1], xyz[0]);
    };
    sycl::range<3> block = rangeOf(command.block);
    sycl::kernel wrapper = wrapperOf(command);
    return to.submit([&](sycl::handler &handler) {
      handler.depends_on(after);
      for (size_t i = 0; i < command.argumentCount; ++i)
        setArgument(handler, int(i), command.arguments[i]);
      handler.parallel_for(
          sycl::nd_range<3>(rangeOf(command.grid) * block, block), wrapper);
    });
  }

  sycl::queue queue;
  std::unique_ptr<XetuneModule, void (*)(XetuneModule *)> module;
  mutable std::mutex mutex;
  /// They go before the module, whose handles they hold.
  mutable std::map<void *, sycl::kernel> wrappers;
};

} // namespace xetune
