// Ctrl-C, turned into an exception at the next wait for a worker.
#pragma once

#include <stdexcept>
#include <string_view>

namespace xetune {

/// As shells report Ctrl-C.
constexpr int kInterruptedExitCode = 130;
constexpr std::string_view kInterruptedMessage =
    "xetune: interrupted; every finished trial is stored\n";

struct Interrupted : std::runtime_error {
  Interrupted() : runtime_error("interrupted") {}
};

/// While one exists, SIGINT and SIGTERM are noted instead of ending the
/// program. If it is stuck where it cannot look, as behind a database's lock,
/// it is ended all the same within two seconds.
class InterruptScope {
public:
  InterruptScope();
  InterruptScope(const InterruptScope &) = delete;
  InterruptScope &operator=(const InterruptScope &) = delete;
  ~InterruptScope();
};

bool isInterrupted();
void throwIfInterrupted();

} // namespace xetune
