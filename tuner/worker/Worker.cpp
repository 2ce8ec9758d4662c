#include "tuner/worker/Worker.h"

#include "space/Text.h"
#include "tuner/worker/Interrupt.h"

#include "llvm/ADT/StringRef.h"

#include <sys/socket.h>

namespace xetune {

Worker::Process::Process(const std::string &program)
    : child(ChildProcess::spawnServer(
          "the worker", {program, "worker"}, folder / "log",
          {"TMPDIR=" + folder.path(),
           cat(kOwnFolderVariable, "=", folder.path())})) {}

/// LLVM's fatal error if there is one, and else the end of the log.
static std::string lastMessage(llvm::StringRef log) {
  constexpr size_t kShownBytes = 400;
  size_t start = std::min(log.rfind("LLVM ERROR"),
                          log.size() - std::min(log.size(), kShownBytes));
  return log.substr(start, kShownBytes).trim().str();
}

std::string Worker::Process::ask(const std::string &line, double seconds) {
  ++requests;
  auto isComplete = [](const std::string &reply) {
    throwIfInterrupted();
    return reply.ends_with('\n');
  };
  // If this fails, the child has ended, and so has its output.
  send(child.output, line.data(), line.size(), MSG_NOSIGNAL);
  if (std::string reply = child.read(seconds, isComplete); isComplete(reply))
    return reply;
  std::string message = lastMessage(readFile(folder / "log"));
  throw CandidateError(Status::Crash,
                       cat("the worker exited with ", child.exitStatus(message),
                           message.empty() ? "" : ": ", message));
}

Json Worker::ask(const WorkerRequest &request) {
  // MLIR's context and the drivers never give memory back.
  constexpr int kRequestsPerProcess = 400;
  if (process && process->requests >= kRequestsPerProcess)
    process.reset();
  if (!process)
    process = std::make_unique<Process>(program);
  try {
    Reply reply =
        Json::parse(process->ask(dump(request) + "\n", request.seconds));
    if (reply.failure)
      reply.failure->rethrow();
    return reply.result;
  } catch (const CandidateError &error) {
    if (error.status == Status::Crash || error.status == Status::Timeout)
      process.reset();
    throw;
  } catch (const MachineError &) {
    process.reset();
    throw;
  }
}

} // namespace xetune
