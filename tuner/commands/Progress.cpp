#include "tuner/commands/Progress.h"

#include "space/Text.h"
#include "tuner/commands/Output.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace xetune {

static double secondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

Progress::Progress(const Run &run, bool isVerbose)
    : run(run), onTerminal(isatty(STDERR_FILENO)), isVerbose(isVerbose) {}

void Progress::clear() const {
  if (onTerminal)
    std::fputs("\r\033[K", stderr);
}

double Progress::fractionDone() const {
  if (run.budget.totalSeconds)
    return std::min(1.0, secondsSince(start) / *run.budget.totalSeconds);
  auto jobs = double(finished);
  for (const auto &[job, state] : active)
    jobs += state.fraction;
  return jobs / double(run.jobs.size());
}

void Progress::finish(const Job &job, const Outcome &outcome) {
  clear();
  active.erase(&job);
  ++finished;
  if (const std::optional<Standing> &winner = outcome.winner;
      winner && !onTerminal)
    note(cat(describe(job.problem), ": done, ", finished, " of ",
             run.jobs.size(), ": ", formatTime(winner->timeUs), " ",
             winner->trial.series.device.source(), ", after ",
             outcome.evaluated, " new trials, ", outcome.reused, " reused and ",
             outcome.failed, " failed"));
}

void Progress::show(const TrialEvent &event) {
  const auto &[job, trial, trials, budget, bestUs, isBest] = event;
  Active &state = active.try_emplace(&job, Active{last}).first->second;
  last = Clock::now();
  std::string label = plainLine(describe(trial.series.problem));
  bool isNews = trial.status == Status::Ok
                    ? !onTerminal && isBest
                    : state.failures.insert(trial.status).second;
  if (isVerbose || isNews) {
    clear();
    note(cat(label, ": trial ", trials, ": ",
             trial.timeUs ? cat(formatTime(trial.timeUs), " ",
                                trial.series.device.source())
                          : cat(toString(trial.status), ": ", trial.reason)));
  }
  if (!onTerminal)
    return;

  constexpr int kBarWidth = 16;
  if (!fractionAtStart) {
    state.fraction = double(trials - 1) / double(budget);
    fractionAtStart = run.budget.totalSeconds ? 0 : fractionDone();
  }
  state.fraction = double(trials) / double(budget);
  if (run.budget.seconds)
    state.fraction = std::clamp(secondsSince(state.start) / *run.budget.seconds,
                                state.fraction, 1.0);
  double done = fractionDone();
  auto left = int64_t(secondsSince(start) * (1 - done) /
                      std::max(done - *fractionAtStart, 1e-6));
  std::string line =
      fmt::format("[{:<{}}] {}:{:02} left  best {}  trial {}  {}",
                  std::string(size_t(done * kBarWidth), '#'), kBarWidth,
                  left / 60, left % 60, formatTime(bestUs), trials, label);
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    line.resize(std::min<size_t>(line.size(), size.ws_col - 1));
  clear();
  std::fputs(line.c_str(), stderr);
}

} // namespace xetune
