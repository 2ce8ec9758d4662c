/* Preloaded, this makes faults in forked children, as the SPIR-V back end is
 * one. Each of the files kill-1 and kill-2 gets one child killed, and while the
 * file stop exists, every child is stopped. */
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static void inChild(void) {
  if (unlink("kill-1") == 0 || unlink("kill-2") == 0)
    raise(SIGKILL);
  if (access("stop", F_OK) == 0)
    raise(SIGSTOP);
}

__attribute__((constructor)) static void install(void) {
  pthread_atfork(NULL, NULL, inChild);
}
