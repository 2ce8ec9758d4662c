#include "level_zero.c"

int main(void) {
  enum { kOne = 0x3C00, kSum = 0x5800, kCount = 128 * 128, kScratch = 1 << 20 };
  static uint16_t host[kCount];
  XetuneBundle *bundle;
  XetuneModule *module;
  const XetuneKernel *kernel;
  if (xetuneBundleOpen("model.xtb", &bundle) || gpuLoad(bundle, &module) ||
      xetuneKernelByName(module, "q_proj", &kernel))
    return 2;
  void *ones = gpuAllocate(sizeof host), *y = gpuAllocate(sizeof host);
  for (int i = 0; i < kCount; ++i)
    host[i] = kOne;
  gpuWrite(ones, host, sizeof host);
  if (project(kernel, list, 37, ones, ones, y, gpuAllocate(kScratch), kScratch))
    return 3;
  gpuRead(host, y, sizeof host);
  return host[0] != kSum || host[37 * 128 - 1] != kSum;
}
