// A child that answers one request after another, and can be thrown away.
#pragma once

#include "codegen/system/ChildProcess.h"
#include "codegen/system/Files.h"
#include "tuner/worker/Protocol.h"

namespace xetune {

class Worker {
public:
  /// `program` is an xetune, which is started with the argument "worker".
  explicit Worker(std::string program) : program(std::move(program)) {}

  /// Gives the step's `Result`. Starts the process if there is none. Throws
  /// what the worker reports, what `ChildProcess` makes of its end, or
  /// `Interrupted` on Ctrl-C. A process that may be harmed is replaced for the
  /// next request.
  Json ask(const WorkerRequest &request);

private:
  struct Process {
    explicit Process(const std::string &program);
    std::string ask(const std::string &line, double seconds);

    /// Its temporary files go when it does.
    TemporaryFolder folder;
    ChildProcess child;
    int requests = 0;
  };

  std::string program;
  std::unique_ptr<Process> process;
};

} // namespace xetune
