// A child that answers one line with one line, and can be thrown away. LLVM's
// process functions offer neither a pipe nor a process group.
#pragma once

#include "codegen/Files.h"
#include "space/Problem.h"

#include <sys/types.h>

namespace xetune {

/// The variable that names a child's own temporary folder.
constexpr const char *kOwnFolderVariable = "XETUNE_WORKER_FOLDER";

/// Whether a crash's reason is a signal that only comes from outside: a user, a
/// scheduler, or the kernel when memory runs out.
bool wasKilled(std::string_view reason);

class Process {
public:
  /// The child finds its socket as standard input. Its temporary files, and its
  /// own children, go when it does.
  explicit Process(const Words &command);
  Process(const Process &) = delete;
  Process &operator=(const Process &) = delete;
  ~Process();

  /// Throws a `CandidateError` if the child dies or the time runs out, and
  /// `Interrupted` on Ctrl-C. After either, the process is of no more use.
  std::string ask(const std::string &line, double seconds);

private:
  /// Returns the wait status.
  int killAndReap();
  [[noreturn]] void reportDeath();

  TemporaryFolder folder;
  int socket = -1;
  pid_t pid = 0;
};

} // namespace xetune
