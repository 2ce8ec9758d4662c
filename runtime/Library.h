// Calls into an API's library, which is loaded at run time.
#pragma once

#include "runtime/Gpu.h"

#include <dlfcn.h>

namespace xetune::runtime {

/// The library joins the global scope as if it had been linked, so that the
/// tracing tools that are preloaded in front of it still see each call.
inline bool loadLibrary(const char *name) {
  return dlopen(name, RTLD_LAZY | RTLD_GLOBAL) != nullptr;
}

inline void *findSymbol(const char *name) {
  void *symbol = dlsym(RTLD_DEFAULT, name);
  if (!symbol)
    throw MachineError(cat("the API's library is too old to have ", name));
  return symbol;
}

/// A function of a loaded library, with the type that its header declares.
#define XETUNE_SYMBOL(name)                                                    \
  ([] {                                                                        \
    static auto *const function =                                              \
        reinterpret_cast<decltype(&(name))>(findSymbol(#name));                \
    return function;                                                           \
  }())

/// Calls such a function, and gives its status and its name to `check`.
#define XETUNE_CALL(name, ...) check(XETUNE_SYMBOL(name)(__VA_ARGS__), #name)

/// Both APIs pack the die's version as the hardware's GMD_ID register does.
inline std::array<uint32_t, 3> unpackIpVersion(uint32_t packed) {
  return {packed >> 22, packed >> 14 & 0xFF, packed & 0x3F};
}

constexpr uint32_t kIntelVendorId = 0x8086;

} // namespace xetune::runtime
