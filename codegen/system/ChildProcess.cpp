#include "codegen/system/ChildProcess.h"

#include "codegen/system/Files.h"
#include "space/Text.h"

#include "llvm/ADT/StringRef.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <set>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <utility>

namespace xetune {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// A process that is stuck inside a GPU's driver may never end.
constexpr double kSecondsToEnd = 60;

bool isFaultSignal(int signal) {
  return std::ranges::count(
      std::array{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS},
      signal);
}

static std::vector<char *> pointersTo(Strings &strings) {
  std::vector<char *> pointers;
  for (std::string &string : strings)
    pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

[[noreturn]] static void failToStart(const std::string &name, int error) {
  throw MachineError(cat("cannot start ", name, ": ", std::strerror(error)));
}

/// The child gets `ends[1]`. This destroys `files`, and closes both ends if it
/// fails.
static pid_t start(const std::string &name, Strings command, char **environment,
                   posix_spawn_file_actions_t &files, short flags,
                   const std::array<int, 2> &ends) {
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, flags);
  pid_t pid = 0;
  int error = posix_spawn(&pid, command.front().c_str(), &files, &attributes,
                          pointersTo(command).data(), environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    failToStart(name, error);
  }
  return pid;
}

/// The parent makes a file that it will read, since a child can be killed
/// before it has opened anything.
static void makeLog(const std::string &path) { writeFile(path, ""); }

ChildProcess ChildProcess::spawn(std::string name,
                                 const Invocation &invocation) {
  if (!invocation.errors.empty())
    makeLog(invocation.errors);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    failToStart(name, errno);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
  if (invocation.errors.empty())
    posix_spawn_file_actions_adddup2(&files, ends[1], STDERR_FILENO);
  else
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO,
                                     invocation.errors.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO,
                                   invocation.input.c_str(), O_RDONLY, 0);
  if (!invocation.folder.empty())
    posix_spawn_file_actions_addchdir_np(&files, invocation.folder.c_str());
  pid_t pid = start(name, invocation.command, environ, files,
                    invocation.hasOwnGroup ? POSIX_SPAWN_SETPGROUP : 0, ends);
  return {std::move(name), pid, ends[0]};
}

ChildProcess ChildProcess::spawnServer(std::string name, Strings command,
                                       const std::string &log,
                                       Strings variables) {
  makeLog(log);
  std::set<std::string> overridden;
  for (const std::string &variable : variables)
    overridden.insert(variable.substr(0, variable.find('=')));
  for (char **variable = environ; *variable; ++variable)
    if (!overridden.contains({*variable, std::strcspn(*variable, "=")}))
      variables.emplace_back(*variable);

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    failToStart(name, errno);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(),
                                   O_WRONLY | O_APPEND, 0);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  pid_t pid = start(name, std::move(command), pointersTo(variables).data(),
                    files, POSIX_SPAWN_SETPGROUP, ends);
  return {std::move(name), pid, ends[0]};
}

ChildProcess::~ChildProcess() {
  if (pid) {
    kill(getpgid(pid) == pid ? -pid : pid, SIGKILL);
    reap(kSecondsToEnd);
  }
  close(output);
}

std::optional<int> ChildProcess::reap(double seconds) {
  // Short at first, since the usual child has all but ended.
  Seconds pause(20e-6);
  int status = 0;
  for (Seconds waited{}; waitpid(pid, &status, WNOHANG) == 0; waited += pause) {
    if (waited.count() > seconds)
      return std::nullopt;
    std::this_thread::sleep_for(pause = std::min(2 * pause, Seconds(1e-3)));
  }
  pid = 0;
  return status;
}

static bool isStopped(pid_t pid) {
  siginfo_t info{};
  return waitid(P_PID, pid, &info, WSTOPPED | WNOHANG) == 0 && info.si_pid != 0;
}

std::string
ChildProcess::read(double seconds,
                   const std::function<bool(const std::string &)> &isComplete) {
  constexpr int kPollMs = 50;
  constexpr Seconds kLongestGap(0.5);
  std::string text;
  Seconds waited{};
  for (auto last = Clock::now(); !isComplete || !isComplete(text);) {
    auto now = Clock::now();
    waited += std::min<Seconds>(now - std::exchange(last, now), kLongestGap);
    if (waited.count() > seconds) {
      std::string reason = cat("no answer within ", int64_t(seconds), " s");
      if (isStopped(pid))
        throw Killed(cat(name, " was stopped, and gave ", reason));
      throw CandidateError(Status::Timeout, cat(name, " gave ", reason));
    }
    pollfd waiting{.fd = output, .events = POLLIN};
    if (poll(&waiting, 1, kPollMs) <= 0)
      continue;
    std::array<char, 4096> chunk{};
    ssize_t count = ::read(output, chunk.data(), chunk.size());
    if (count <= 0)
      break;
    text.append(chunk.data(), count);
  }
  return text;
}

int ChildProcess::exitStatus(const std::string &detail) {
  pid_t group = getpgid(pid) == pid ? pid : 0;
  std::optional<int> status = reap(kSecondsToEnd);
  // The rest of its group would otherwise outlive it.
  if (group)
    kill(-group, SIGKILL);
  if (!status)
    throw MachineError(name + " has closed its output, but does not end");
  if (!WIFSIGNALED(*status))
    return WEXITSTATUS(*status);
  std::string reason = cat(name, " died: ", strsignal(WTERMSIG(*status)),
                           detail.empty() ? "" : ": ", detail);
  if (!isFaultSignal(WTERMSIG(*status)))
    throw Killed(reason);
  throw CandidateError(Status::Crash, reason);
}

/// The part of a program's messages that is the same each time.
static std::string withoutStackDump(llvm::StringRef text) {
  constexpr size_t kMostBytes = 2000;
  return text.split("PLEASE submit").first.trim().take_front(kMostBytes).str();
}

ProgramResult runProgram(const std::string &name, const Invocation &invocation,
                         double seconds) {
  constexpr int kCannotExecute = 126, kNotFound = 127, kSignalBase = 128;
  ChildProcess child = ChildProcess::spawn(name, invocation);
  ProgramResult result{.output = child.read(seconds)};
  result.errors = withoutStackDump(
      invocation.errors.empty() ? result.output : readFile(invocation.errors));
  int status = result.exitStatus = child.exitStatus(result.errors);
  std::string reason = cat(invocation.command.front(), " exited with ", status,
                           ": ", result.errors);
  if (status == kCannotExecute || status == kNotFound)
    throw MachineError(reason);
  int signal = status - kSignalBase;
  if (isFaultSignal(signal))
    throw CandidateError(Status::Crash, reason);
  if (signal > 0 && signal <= SIGSYS)
    throw Killed(reason);
  return result;
}

} // namespace xetune
