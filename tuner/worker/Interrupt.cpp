#include "tuner/worker/Interrupt.h"

#include <atomic>
#include <csignal>

namespace xetune {

static std::atomic<bool> interrupted;
static std::atomic<int> scopes;

static void handleWith(void (*handler)(int)) {
  std::signal(SIGINT, handler);
  std::signal(SIGTERM, handler);
}

InterruptScope::InterruptScope() {
  if (scopes++ == 0)
    handleWith([](int) { interrupted = true; });
}

InterruptScope::~InterruptScope() {
  if (--scopes == 0)
    handleWith(SIG_DFL);
}

void throwIfInterrupted() {
  if (interrupted)
    throw Interrupted();
}

} // namespace xetune
