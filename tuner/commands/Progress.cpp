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

Progress::Progress(const Run &run)
    : run(run), onTerminal(isatty(STDERR_FILENO)) {}

void Progress::clear() const {
  if (onTerminal)
    std::fputs("\r\033[K", stderr);
}

double Progress::fractionDone(const Job &job, double ofJob) const {
  if (run.budget.totalSeconds)
    return std::min(1.0, secondsSince(start) / *run.budget.totalSeconds);
  if (run.budget.seconds)
    ofJob = std::max(ofJob, secondsSince(jobStart) / *run.budget.seconds);
  return (double(&job - run.jobs.data()) + std::min(1.0, ofJob)) /
         double(run.jobs.size());
}

void Progress::show(const TrialEvent &event) {
  const auto &[job, trial, trials, budget, bestUs] = event;
  if (std::exchange(current, &job) != &job)
    jobStart = last;
  last = Clock::now();
  std::string label = describe(job.problem);
  if (!onTerminal || trial.status != Status::Ok) {
    clear();
    note(cat(label, ": trial ", trials, ": ",
             trial.timeUs ? cat(formatTime(trial.timeUs), " ",
                                trial.series.device.source())
                          : cat(toString(trial.status), ": ", trial.reason)));
  }
  if (!onTerminal)
    return;

  constexpr int kBarWidth = 16;
  double done = fractionDone(job, double(trials) / double(budget));
  if (!fractionAtStart)
    fractionAtStart =
        run.budget.totalSeconds
            ? 0
            : std::min(done * 0.99,
                       fractionDone(job, double(trials - 1) / double(budget)));
  auto left =
      int64_t(secondsSince(start) * (1 - done) / (done - *fractionAtStart));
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
