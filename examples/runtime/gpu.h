/* What an application already has: a device, a queue, and memory. */
#ifndef GPU_H
#define GPU_H

#include <xetune-c/Runtime.h>

/* Opens the first GPU, and loads the bundle on it. */
XetuneStatus gpuLoad(const XetuneBundle *bundle, XetuneModule **module);
void *gpuAllocate(size_t bytes);
void gpuFree(void *memory);
/* These two wait for their copy, and for all that came before it. */
void gpuWrite(void *to, const void *from, size_t bytes);
void gpuRead(void *to, void *from, size_t bytes);
XetuneStatus gpuLaunch(const XetuneKernel *kernel,
                       const XetuneArguments *arguments);

#endif
