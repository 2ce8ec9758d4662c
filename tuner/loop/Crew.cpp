#include "tuner/loop/Crew.h"

#include <thread>

namespace xetune {

Crew::Crew(std::vector<Session> &sessions) {
  for (Session &session : sessions)
    working.push_back(&session);
}

void Crew::add(const Turn &turn) {
  std::scoped_lock lock(mutex);
  waiting.push(turn);
}

std::optional<Crew::Turn> Crew::take() {
  throwIfInterrupted();
  std::scoped_lock lock(mutex);
  if (failure || waiting.empty())
    return std::nullopt;
  Turn turn = waiting.top();
  waiting.pop();
  return turn;
}

bool Crew::retire(Session &session, const Turn &turn) {
  std::scoped_lock lock(mutex);
  std::erase(working, &session);
  waiting.push(turn);
  return !working.empty();
}

void Crew::takeTurns(Session &session, const Work &work) {
  while (std::optional<Turn> turn = take()) {
    try {
      work(session, *turn);
    } catch (const MachineError &error) {
      // A scheduler's signal also reaches the workers, which then seem to fail.
      throwIfInterrupted();
      if (!retire(session, *turn))
        throw;
      session.onRetired(error);
      return;
    }
  }
}

void Crew::drain(const Work &work) {
  // A retired session may hand its turn back after the others have stopped.
  while (!waiting.empty()) {
    std::vector<std::jthread> threads;
    for (Session *session : std::vector(working))
      threads.emplace_back([&, session] {
        try {
          takeTurns(*session, work);
        } catch (...) {
          std::scoped_lock lock(mutex);
          if (!failure)
            failure = std::current_exception();
        }
      });
    threads.clear();
    if (failure)
      std::rethrow_exception(failure);
  }
}

} // namespace xetune
