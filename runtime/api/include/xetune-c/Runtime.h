/* Launches the kernels of a bundle on an application's own Level Zero command
 * list or OpenCL queue. Any number of threads may share a bundle, a module or a
 * kernel. Level Zero lets only one thread at a time use a command list, so give
 * each thread its own, or hold a lock around every call that takes it. */
#ifndef XETUNE_C_RUNTIME_H
#define XETUNE_C_RUNTIME_H

/* NOLINTBEGIN(modernize-*): this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum XetuneStatus {
  XETUNE_OK = 0,
  XETUNE_INVALID_ARGUMENT = 1,
  /* The file is unreadable, damaged, truncated, or of a newer format. */
  XETUNE_BAD_BUNDLE = 2,
  XETUNE_WRONG_GPU = 3,
  XETUNE_NOT_FOUND = 4,
  XETUNE_OUT_OF_RANGE = 5,
  /* A buffer is misaligned, too small, out of the GPU's reach, or misshapen. */
  XETUNE_BAD_MEMORY = 6,
  XETUNE_DRIVER_ERROR = 7
} XetuneStatus;

/* A file. */
typedef struct XetuneBundle XetuneBundle;
/* A bundle, loaded on one device. */
typedef struct XetuneModule XetuneModule;
/* One problem of a module, at any of its sizes. It lives as long as that. */
typedef struct XetuneKernel XetuneKernel;

/* Why this thread's last failed call failed. */
const char *xetuneRuntimeError(void);

/* Reads and checks the manifest. The code is checked when it is loaded. */
XetuneStatus xetuneBundleOpen(const char *path, XetuneBundle **bundle);
/* Checks all of the file, with no GPU. */
XetuneStatus xetuneBundleCheck(const XetuneBundle *bundle);
/* Its modules stay usable. */
void xetuneBundleClose(XetuneBundle *bundle);
/* The name and the JSON of each problem, then NULL. */
const char *xetuneBundleName(const XetuneBundle *bundle, size_t index);
const char *xetuneBundleProblem(const XetuneBundle *bundle, size_t index);

/* These take a ze_context_handle_t and a ze_device_handle_t, or a cl_context
 * and a cl_device_id, which must outlive the module. They load every kernel,
 * and the driver compiles those that have no native code for this GPU. */
XetuneStatus xetuneLoadLevelZero(const XetuneBundle *bundle, void *context,
                                 void *device, XetuneModule **module);
XetuneStatus xetuneLoadOpenCl(const XetuneBundle *bundle, void *context,
                              void *device, XetuneModule **module);
/* Its launches must have ended. */
void xetuneUnload(XetuneModule *module);

XetuneStatus xetuneKernelByName(const XetuneModule *module, const char *name,
                                const XetuneKernel **kernel);
/* `problem` is JSON, as in {"kernel":"matmul","m":100,"n":64,"k":64}. In the
 * place of a range it has that range, or any size within it. A pool may have
 * any size. */
XetuneStatus xetuneKernelByProblem(const XetuneModule *module,
                                   const char *problem,
                                   const XetuneKernel **kernel);

/* The names of the sizes that a launch takes, in order, then NULL. `from` and
 * `to` get the ends of the range, unless they are NULL. */
const char *xetuneKernelSize(const XetuneKernel *kernel, size_t index,
                             int64_t *from, int64_t *to);
/* The names of the tensors that it takes, in order, then NULL. */
const char *xetuneKernelTensor(const XetuneKernel *kernel, size_t index);
/* From the tensor's first element to the end of its last, with any gaps. */
XetuneStatus xetuneTensorBytes(const XetuneKernel *kernel, size_t index,
                               const int64_t *sizes, size_t sizeCount,
                               size_t *bytes);
/* `*rank` says how many extents `shape` has room for, and gets the tensor's
 * rank. */
XetuneStatus xetuneTensorShape(const XetuneKernel *kernel, size_t index,
                               const int64_t *sizes, size_t sizeCount,
                               int64_t *shape, size_t *rank);
/* The same for its strides, in elements. A tensor is dense and row-major unless
 * its problem has `strides` for it. */
XetuneStatus xetuneTensorStrides(const XetuneKernel *kernel, size_t index,
                                 const int64_t *sizes, size_t sizeCount,
                                 int64_t *strides, size_t *rank);
/* Whether a launch may give the tensor any first size. The calls above give the
 * size that it was tuned with. The indices into it must lie within it. */
int xetuneTensorIsPool(const XetuneKernel *kernel, size_t index);
/* A launch sees only addresses. This checks the shape and the strides of the
 * caller's own view, and gives XETUNE_BAD_MEMORY if the kernel takes others. */
XetuneStatus xetuneTensorCheck(const XetuneKernel *kernel, size_t index,
                               const int64_t *sizes, size_t sizeCount,
                               const int64_t *shape, const int64_t *strides,
                               size_t rank);
/* It may be 0, and a smaller size may need more. */
XetuneStatus xetuneScratchBytes(const XetuneKernel *kernel,
                                const int64_t *sizes, size_t sizeCount,
                                size_t *bytes);

typedef struct XetuneArguments {
  const int64_t *sizes;
  size_t sizeCount;
  /* Addresses in memory that the GPU can reach, or for xetuneLaunchBuffers,
   * cl_mem. Each starts at a multiple of 64 bytes. */
  void *const *tensors;
  size_t tensorCount;
  /* Two launches that may overlap need scratch of their own. */
  void *scratch;
  size_t scratchBytes;
} XetuneArguments;

/* Appends the kernel to a ze_command_list_handle_t or a cl_command_queue, where
 * it is ordered like any other. It does not wait, allocate or compile. */
XetuneStatus xetuneLaunch(const XetuneKernel *kernel, void *queue,
                          const XetuneArguments *arguments);
/* The same, for OpenCL's buffer objects. */
XetuneStatus xetuneLaunchBuffers(const XetuneKernel *kernel, void *queue,
                                 const XetuneArguments *arguments);

/* An address, or a scalar whose bytes are the lowest of `bits`. */
typedef struct XetuneValue {
  uint64_t bits;
  size_t bytes;
  int isAddress;
} XetuneValue;

/* One launch, as the driver takes it. */
typedef struct XetuneCommand {
  /* A ze_module_handle_t and a ze_kernel_handle_t, or a cl_program and a
   * cl_kernel. They belong to the XetuneModule, and live as long as that. */
  void *module, *kernel;
  /* In workgroups, and in work-items. The first axis is x. */
  int64_t grid[3], block[3];
  const XetuneValue *arguments;
  size_t argumentCount;
} XetuneCommand;

typedef XetuneStatus (*XetuneSubmit)(const XetuneCommand *command, void *user);

/* For a layer above the driver that keeps its own order, as SYCL does. It
 * checks the arguments as xetuneLaunch does, and then calls `submit` for each
 * of the kernel's launches, which must start when the one before has ended. It
 * stops at a status other than XETUNE_OK, and returns that. The kernel is
 * locked meanwhile, so `submit` must not launch it again. */
XetuneStatus xetuneLaunchWith(const XetuneKernel *kernel, XetuneSubmit submit,
                              void *user, const XetuneArguments *arguments);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
