#include "tuner/worker/Process.h"

#include "space/Error.h"
#include "space/Text.h"
#include "tuner/worker/Interrupt.h"

#include "llvm/ADT/StringRef.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <utility>

namespace xetune {

using Seconds = std::chrono::duration<double>;

bool wasKilled(std::string_view reason) {
  return std::ranges::any_of(
      std::array{SIGKILL, SIGTERM, SIGINT, SIGHUP}, [&](int signal) {
        return reason.find(cat(" died: ", strsignal(signal))) !=
               std::string_view::npos;
      });
}

static std::vector<char *> pointersTo(Words &words) {
  std::vector<char *> pointers;
  for (std::string &word : words)
    pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

Process::Process(const Words &command) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw MachineError(cat("cannot start a worker: ", std::strerror(errno)));

  std::string log = folder / "log";
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(),
                                   O_WRONLY | O_CREAT | O_APPEND, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  // A group of its own also keeps the terminal's Ctrl-C from looking like a
  // crash.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  Words arguments = command;
  Words variables = {"TMPDIR=" + folder.path(),
                     cat(kOwnFolderVariable, "=", folder.path())};
  for (char **variable = environ; *variable; ++variable)
    if (!std::string_view(*variable).starts_with("TMPDIR="))
      variables.emplace_back(*variable);
  int error =
      posix_spawn(&pid, command.front().c_str(), &files, &attributes,
                  pointersTo(arguments).data(), pointersTo(variables).data());
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  close(ends[1]);
  socket = ends[0];
  if (error != 0) {
    close(socket);
    throw MachineError(cat("cannot start a worker: ", std::strerror(error)));
  }
}

Process::~Process() {
  killAndReap();
  close(socket);
}

int Process::killAndReap() {
  int status = 0;
  if (pid_t child = std::exchange(pid, 0)) {
    kill(-child, SIGKILL);
    // A process that is stuck inside a GPU's driver may never end.
    for (int waitedMs = 0; waitpid(child, &status, WNOHANG) == 0 &&
                           waitedMs < (isInterrupted() ? 300 : 60'000);
         ++waitedMs)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return status;
}

void Process::reportDeath() {
  constexpr size_t kShownBytes = 400;
  int status = killAndReap();
  std::string reason =
      WIFSIGNALED(status)
          ? cat("the worker died: ", strsignal(WTERMSIG(status)))
          : cat("the worker exited with ", WEXITSTATUS(status));
  std::string log = readFile(folder / "log");
  llvm::StringRef lastWords = log;
  lastWords = lastWords.substr(
      std::min(lastWords.rfind("LLVM ERROR"),
               log.size() - std::min(log.size(), kShownBytes)));
  if (!lastWords.trim().empty())
    reason += ": " + lastWords.take_front(kShownBytes).trim().str();
  throw CandidateError(Status::Crash, reason);
}

std::string Process::ask(const std::string &line, double seconds) {
  constexpr int kPollMs = 50;
  std::string request = line + "\n";
  if (send(socket, request.data(), request.size(), MSG_NOSIGNAL) < 0) {
    throwIfInterrupted();
    reportDeath();
  }

  std::string reply;
  Seconds waited{};
  auto last = std::chrono::steady_clock::now();
  while (!reply.ends_with('\n')) {
    throwIfInterrupted();
    // A long gap means that the run was suspended, which is no candidate's
    // fault.
    auto now = std::chrono::steady_clock::now();
    waited += std::min<Seconds>(now - std::exchange(last, now), Seconds(0.5));
    if (waited.count() > seconds) {
      killAndReap();
      throw CandidateError(Status::Timeout,
                           cat("no answer within ", int64_t(seconds), " s"));
    }
    pollfd waiting{socket, POLLIN};
    if (poll(&waiting, 1, kPollMs) <= 0)
      continue;
    std::array<char, 4096> chunk{};
    ssize_t count = read(socket, chunk.data(), chunk.size());
    if (count <= 0) {
      throwIfInterrupted();
      reportDeath();
    }
    reply.append(chunk.data(), count);
  }
  return reply;
}

} // namespace xetune
