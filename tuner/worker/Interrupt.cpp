#include "tuner/worker/Interrupt.h"

#include <atomic>
#include <csignal>
#include <sys/time.h>
#include <tuple>
#include <unistd.h>

namespace xetune {

static std::atomic<bool> interrupted;
static std::atomic<int> scopes;

static void handleWith(void (*handler)(int)) {
  std::signal(SIGINT, handler);
  std::signal(SIGTERM, handler);
}

/// As safe as kill -9: the database has its journal, and workers end with the
/// tuner.
static void endAtOnce(int) {
  std::ignore = write(STDERR_FILENO, kInterruptedMessage.data(),
                      kInterruptedMessage.size());
  _exit(kInterruptedExitCode);
}

static void noteInterrupt(int) {
  constexpr itimerval kGrace{.it_value = {1, 800'000}};
  if (interrupted.exchange(true))
    return;
  std::signal(SIGALRM, endAtOnce);
  setitimer(ITIMER_REAL, &kGrace, nullptr);
}

InterruptScope::InterruptScope() {
  if (scopes++ == 0)
    handleWith(noteInterrupt);
}

InterruptScope::~InterruptScope() {
  if (--scopes == 0)
    handleWith(SIG_DFL);
}

bool isInterrupted() { return interrupted; }

void throwIfInterrupted() {
  if (interrupted)
    throw Interrupted();
}

} // namespace xetune
