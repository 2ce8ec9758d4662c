// Ctrl-C, turned into an exception at the next wait for a worker.
#pragma once

#include <stdexcept>

namespace xetune {

struct Interrupted : std::runtime_error {
  Interrupted() : runtime_error("interrupted") {}
};

/// While one exists, SIGINT and SIGTERM are noted instead of ending the
/// program.
class InterruptScope {
public:
  InterruptScope();
  InterruptScope(const InterruptScope &) = delete;
  InterruptScope &operator=(const InterruptScope &) = delete;
  ~InterruptScope();
};

void throwIfInterrupted();

} // namespace xetune
