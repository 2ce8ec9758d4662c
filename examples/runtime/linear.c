/* Runs the layer of linear.yaml for each number of tokens that is given, and
 * checks the result. Usage: linear-ze linear.xtb 1 100 512 */
#include "gpu.h"

#include <stdio.h>
#include <stdlib.h>

enum { kOutputs = 64, kInputs = 512 };

static void check(XetuneStatus status) {
  if (status == XETUNE_OK)
    return;
  fprintf(stderr, "error %d: %s\n", status, xetuneRuntimeError());
  exit(2);
}

/* A whole number from -2 to 2, so that every sum is exact. */
static int element(size_t index) { return (int)(index * index % 11 % 5) - 2; }

static void *upload(size_t bytes) {
  static const uint16_t halves[] = {0xC000, 0xBC00, 0, 0x3C00, 0x4000};
  uint16_t *host = malloc(bytes);
  for (size_t i = 0; i < bytes / sizeof(*host); ++i)
    host[i] = halves[element(i) + 2];
  void *device = gpuAllocate(bytes);
  gpuWrite(device, host, bytes);
  free(host);
  return device;
}

static size_t countWrong(const float *y, size_t tokens) {
  size_t wrong = 0;
  for (size_t i = 0; i < tokens * kOutputs; ++i) {
    int sum = 0;
    for (size_t k = 0; k < kInputs; ++k)
      sum += element(i / kOutputs * kInputs + k) *
             element(i % kOutputs * kInputs + k);
    wrong += y[i] != (float)sum;
  }
  return wrong;
}

static size_t run(const XetuneKernel *linear, int64_t tokens) {
  /* The tensors are A, B and C, as xetuneKernelTensor tells. */
  size_t bytes[3];
  size_t scratchBytes = 0;
  for (size_t i = 0; i < 3; ++i)
    check(xetuneTensorBytes(linear, i, &tokens, 1, &bytes[i]));
  check(xetuneScratchBytes(linear, &tokens, 1, &scratchBytes));
  void *tensors[] = {upload(bytes[0]), upload(bytes[1]), gpuAllocate(bytes[2])};
  void *scratch = scratchBytes ? gpuAllocate(scratchBytes) : NULL;

  XetuneArguments arguments = {.sizes = &tokens,
                               .sizeCount = 1,
                               .tensors = tensors,
                               .tensorCount = 3,
                               .scratch = scratch,
                               .scratchBytes = scratchBytes};
  check(gpuLaunch(linear, &arguments));

  float *y = calloc(bytes[2], 1);
  gpuRead(y, tensors[2], bytes[2]);
  size_t wrong = countWrong(y, tokens);
  printf("%lld tokens: launched, %zu wrong\n", (long long)tokens, wrong);
  free(y);
  for (size_t i = 0; i < 3; ++i)
    gpuFree(tensors[i]);
  if (scratch)
    gpuFree(scratch);
  return wrong;
}

int main(int argc, char **argv) {
  XetuneBundle *bundle = NULL;
  XetuneModule *module = NULL;
  const XetuneKernel *linear = NULL;
  check(xetuneBundleOpen(argc > 1 ? argv[1] : "linear.xtb", &bundle));
  check(gpuLoad(bundle, &module));
  xetuneBundleClose(bundle);
  check(xetuneKernelByName(module, "linear", &linear));
  size_t wrong = 0;
  for (int i = 2; i < argc; ++i)
    wrong += run(linear, strtoll(argv[i], NULL, 10));
  xetuneUnload(module);
  return wrong > 0;
}
