/* The best known config for a kernel, from xetune's databases, for C and for
 * foreign function interfaces. A function that fails returns NULL. */
#ifndef XETUNE_C_LOOKUP_H
#define XETUNE_C_LOOKUP_H

/* NOLINTBEGIN(modernize-*): this is C. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Any number of threads may share one. */
typedef struct XetuneTunings XetuneTunings;
typedef struct XetuneChoice XetuneChoice;

/* Why this thread's last failed call failed. */
const char *xetuneLastError(void);

/* Earlier databases come first. One that does not exist is empty. */
XetuneTunings *xetuneOpen(const char *const *databases, size_t count);
void xetuneClose(XetuneTunings *tunings);

/* `problem` is JSON, as in {"kernel":"matmul","m":64,"n":64,"k":64}. NULL for
 * the others means target "b580", device "gpu" and cache "cold". `target` may
 * also be the path of a target file. */
XetuneChoice *xetuneFind(const XetuneTunings *tunings, const char *problem,
                         const char *target, const char *device,
                         const char *cache);
/* The same, among the results of the compiler of this name. NULL means
 * "builtin", which is what xetuneFind asks for. */
XetuneChoice *xetuneFindFor(const XetuneTunings *tunings, const char *problem,
                            const char *target, const char *device,
                            const char *cache, const char *compiler);
void xetuneChoiceFree(XetuneChoice *choice);
/* The same answer, as the line that `xetune lookup --json` prints, which has a
 * range's whole table. It lives until this thread's next such call. */
const char *xetuneFindJson(const XetuneTunings *tunings, const char *problem,
                           const char *target, const char *device,
                           const char *cache, const char *compiler);

/* The strings below live as long as the choice. */

/* "measured", "estimated", "nearest" or "default". */
const char *xetuneChoiceSource(const XetuneChoice *choice);
/* NaN unless measured or estimated. */
double xetuneChoiceTimeUs(const XetuneChoice *choice);
/* Whether it was tuned with another version of the lowering or of LLVM, or is
 * an estimate that the model no longer gives. */
bool xetuneChoiceIsStale(const XetuneChoice *choice);
/* Whether a better stored config was passed over as illegal today. */
bool xetuneChoiceSkippedIllegal(const XetuneChoice *choice);
/* False if there is no such knob. */
bool xetuneChoiceKnob(const XetuneChoice *choice, const char *name,
                      int64_t *value);
/* The knobs' names in alphabetical order, then NULL. */
const char *xetuneChoiceKnobName(const XetuneChoice *choice, size_t index);
/* A tensor's #xegpu.layout<...>, or NULL if there is no such tensor. */
const char *xetuneChoiceLayout(const XetuneChoice *choice, const char *tensor);
/* Always false: every kernel is compiled from its layouts. */
bool xetuneChoiceIsLaneLevel(const XetuneChoice *choice);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
