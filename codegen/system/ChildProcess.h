// Waits for a child process, with a deadline, and says whose fault its end is.
// LLVM's process functions give neither a pipe nor the number of a signal.
#pragma once

#include "space/Error.h"
#include "space/Problem.h"

#include <functional>
#include <optional>
#include <sys/types.h>

namespace xetune {

/// A process was ended or stopped from outside: by a user, by a scheduler, or
/// for a lack of memory. The same request may work at once in a new process.
struct Killed : MachineError {
  using MachineError::MachineError;
};

/// Whether a process gets this signal for a fault in its own code.
bool isFaultSignal(int signal);

/// How to run a program to its end.
struct Invocation {
  Strings command;
  /// Where it runs; by default, where this process does.
  std::string folder;
  /// The files of its standard input and standard error. Without the second,
  /// errors are part of the output.
  std::string input = "/dev/null", errors;
  /// Whether its own children end with it. Otherwise they end with this
  /// process's group.
  bool hasOwnGroup = false;
};

class ChildProcess {
public:
  /// Takes over a child, and the descriptor from which its output is read.
  /// `name` stands for it in messages.
  ChildProcess(std::string name, pid_t pid, int output)
      : output(output), name(std::move(name)), pid(pid) {}
  static ChildProcess spawn(std::string name, const Invocation &invocation);
  /// Runs a program in a process group of its own, so that the terminal's
  /// Ctrl-C does not reach it. Its standard input is a socket, which carries
  /// requests one way and its output the other. All that it prints goes to
  /// `log`. `variables` take precedence over those of this process.
  static ChildProcess spawnServer(std::string name, Strings command,
                                  const std::string &log, Strings variables);
  ChildProcess(const ChildProcess &) = delete;
  ChildProcess &operator=(const ChildProcess &) = delete;
  /// Kills the child, and its process group if it leads one.
  ~ChildProcess();

  /// Reads to the end of the output, or until `isComplete`, which is asked many
  /// times a second. After `seconds`, it throws `Killed` if the child has been
  /// stopped, and else a `CandidateError`. Time during which this process is
  /// suspended does not count.
  std::string
  read(double seconds,
       const std::function<bool(const std::string &)> &isComplete = {});

  /// The exit status of a child whose output has ended. If a signal ended it,
  /// this throws `Killed`, or a `CandidateError` for a fault. `detail` goes
  /// into the message.
  int exitStatus(const std::string &detail = "");

  const int output;

private:
  /// Gives the wait status, unless the child is still there after `seconds`.
  std::optional<int> reap(double seconds);

  std::string name;
  pid_t pid;
};

struct ProgramResult {
  int exitStatus;
  std::string output, errors;
};

/// Throws as `ChildProcess` does, and also if the exit status is a shell's way
/// to say that the program could not start, or died of a signal.
ProgramResult runProgram(const std::string &name, const Invocation &invocation,
                         double seconds);

} // namespace xetune
