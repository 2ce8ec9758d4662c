/* Calls every function of the first release's C interface. Never edit this file
 * to suit a change: users cannot edit theirs. */
#include <stdio.h>
#include <xetune-c/Lookup.h>

static void show(const XetuneTunings *tunings, const char *problem,
                 const char *target, const char *device, const char *cache) {
  XetuneChoice *choice = xetuneFind(tunings, problem, target, device, cache);
  if (!choice) {
    printf("error: %s\n", xetuneLastError());
    return;
  }
  int64_t rows = -1;
  bool found = xetuneChoiceKnob(choice, "wg_m", &rows);
  const char *layout = xetuneChoiceLayout(choice, "C");
  printf("%s time=%.1f stale=%d skipped=%d wg_m=%d:%d first=%s C=%s\n",
         xetuneChoiceSource(choice), xetuneChoiceTimeUs(choice),
         xetuneChoiceIsStale(choice), xetuneChoiceSkippedIllegal(choice), found,
         (int)rows, xetuneChoiceKnobName(choice, 0), layout ? layout : "none");
  xetuneChoiceFree(choice);
}

int main(int argc, char **argv) {
  XetuneTunings *tunings =
      xetuneOpen((const char *const *)argv + 1, (size_t)argc - 1);
  if (!tunings)
    return 1;
  const char *gemm = "{\"kernel\":\"matmul\",\"m\":64,\"n\":64,\"k\":64}";
  show(tunings, gemm, NULL, NULL, NULL);
  show(tunings, gemm, "max1550", "gpu", "cold");
  show(tunings, "{\"kernel\":\"softmax\",\"shape\":[8,64]}", "max1100", "gpu",
       "warm");
  show(tunings, gemm, "nonesuch", NULL, NULL);
  xetuneClose(tunings);
  return 0;
}
