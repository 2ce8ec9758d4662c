// The three kinds of failure. Each has its own exit code and its own remedy.
#pragma once

#include <stdexcept>
#include <string>

namespace xetune {

/// The user's input is wrong.
struct InputError : std::runtime_error {
  explicit InputError(const std::string &message, std::string key = {})
      : runtime_error(message), key(std::move(key)) {}
  /// The key at fault, if any, so that a reader can point at its line.
  std::string key;
};

/// The machine failed (disk, driver); the same request may work later.
struct MachineError : std::runtime_error {
  using runtime_error::runtime_error;
};

enum class Status { Ok, CompileError, WrongResult, Crash, Timeout };

/// One candidate is at fault. It is recorded, and the run goes on.
struct CandidateError : std::runtime_error {
  CandidateError(Status status, const std::string &reason)
      : runtime_error(reason), status(status) {}
  Status status;
};

} // namespace xetune
