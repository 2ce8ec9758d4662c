// The three kinds of failure. Each has its own exit code and its own remedy.
#pragma once

#include "space/Text.h"

#include <stdexcept>

namespace xetune {

/// The user's input is wrong. The message may quote any bytes of it.
struct InputError : std::runtime_error {
  explicit InputError(const std::string &message, std::string key = {})
      : runtime_error(plainLines(message)), key(std::move(key)) {}
  /// The key at fault, if any, so that a reader can point at its line.
  std::string key;
};

/// The machine failed (disk, driver); the same request may work later.
struct MachineError : std::runtime_error {
  using runtime_error::runtime_error;
};

enum class Status {
  Ok,
  CompileError,
  WrongResult,
  Crash,
  Timeout,
  /// Its workers were ended from outside each time. A later run tries again.
  Killed,
  /// It compiled, and was not worth the device's time.
  PassedOver
};

/// One candidate is at fault. It is recorded, and the run goes on.
struct CandidateError : std::runtime_error {
  CandidateError(Status status, const std::string &reason)
      : runtime_error(reason), status(status) {}
  Status status;
};

} // namespace xetune
