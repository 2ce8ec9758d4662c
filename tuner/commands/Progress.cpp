#include "tuner/commands/Progress.h"

#include "space/Ranges.h"
#include "space/Text.h"
#include "tuner/commands/Output.h"
#include "tuner/reports/Names.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace xetune {

static double secondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// As in "verifying at m = 43". A step on the device counts before the compiles
/// that run ahead of it.
static std::string
activityOf(const Job &job, const std::list<const WorkerRequest *> &requests) {
  std::string activity = "choosing configs";
  for (const WorkerRequest *request : requests) {
    const Problem &problem = request->problem;
    if (unpinned(problem) != unpinned(job.problem))
      continue;
    std::string size = job.problem.isRange() && problem.isPinned
                           ? cat(" at ", dispatchSize(problem), " = ",
                                 dispatchRange(problem).high)
                           : "";
    if (std::holds_alternative<step::Verify>(request->step))
      return "verifying" + size;
    if (std::holds_alternative<step::Time>(request->step))
      return "timing" + size;
    activity = "compiling";
  }
  return activity;
}

Progress::Progress(const Run &run, bool isVerbose)
    : run(run), onTerminal(isatty(STDERR_FILENO)), isVerbose(isVerbose),
      ticker([this](const std::stop_token &stop) {
        constexpr std::chrono::milliseconds kTick(200);
        std::unique_lock lock(mutex);
        while (!wakeUp.wait_for(lock, stop, kTick,
                                [&] { return stop.stop_requested(); }))
          tick();
      }) {}

Progress::~Progress() {
  ticker = {};
  clear();
}

void Progress::watch(DeviceContext &context) {
  std::scoped_lock lock(mutex);
  Lane &lane = lanes.emplace_back();
  context.onBegin = [this, &lane](const Job &job) { begin(lane, job); };
  context.onTrial = [this](const TrialEvent &event) { show(event); };
  context.evaluator.onRequest = [this, &lane](const WorkerRequest &request) {
    std::scoped_lock lock(mutex);
    lane.requests.push_back(&request);
    return std::shared_ptr<void>(nullptr, [this, &lane, &request](void *) {
      std::scoped_lock lock(mutex);
      lane.requests.remove(&request);
    });
  };
}

void Progress::clear() const {
  if (onTerminal)
    std::fputs("\r\033[K", stderr);
}

std::unique_lock<std::mutex> Progress::pause() {
  std::unique_lock lock(mutex);
  clear();
  return lock;
}

double Progress::fractionDone() const {
  if (run.budget.totalSeconds)
    return std::min(1.0, secondsSince(start) / *run.budget.totalSeconds);
  // The rest is for the finals, or for choosing and verifying a table.
  constexpr double kShareOfTrials = 0.85;
  auto jobs = double(finished);
  for (const auto &[job, state] : active) {
    double share = double(state.trials) / double(state.budget);
    if (run.budget.seconds)
      share = std::max(share, secondsSince(state.start) / *run.budget.seconds);
    jobs += kShareOfTrials * std::min(share, 1.0);
  }
  return jobs / double(run.jobs.size());
}

std::string Progress::timeLeft() const {
  double done = fractionDone();
  double gained = done - fractionAtStart.value_or(0);
  if (gained <= 0)
    return "time left not yet known";
  auto left = int64_t(
      std::min(std::ceil(secondsSince(start) * (1 - done) / gained), 1e9));
  return left < 3600 ? fmt::format("about {}:{:02} left", left / 60, left % 60)
                     : fmt::format("about {}:{:02}:{:02} left", left / 3600,
                                   left / 60 % 60, left % 60);
}

void Progress::log(const Job &job, const std::string &text) {
  // Unlike `note`, this does not throw if the log's disk is full.
  std::fputs(asMessage(cat(plainLine(labelOf(job.names, job.problem)), ": ",
                           text, "; problem ", active.at(&job).number, " of ",
                           run.jobs.size(), ", ", timeLeft()))
                 .c_str(),
             stderr);
  lastLine = Clock::now();
}

void Progress::begin(Lane &lane, const Job &job) {
  std::scoped_lock lock(mutex);
  // Under a shared budget, or when a GPU fails, another context takes it over.
  for (Lane &other : lanes)
    if (other.job == &job)
      other.job = nullptr;
  lane.job = &job;
  Active state{.number = finished + active.size() + 1};
  if (active.try_emplace(&job, state).second && !onTerminal)
    log(job, "begun");
}

void Progress::finish(const Job &job, const Outcome &outcome) {
  std::scoped_lock lock(mutex);
  active.erase(&job);
  ++finished;
  if (const std::optional<Standing> &winner = outcome.winner;
      winner && !onTerminal) {
    note(cat(plainLine(labelOf(job.names, job.problem)), ": done, ", finished,
             " of ", run.jobs.size(), ": ", formatTime(winner->timeUs), " ",
             winner->trial.series.device.source(), ", after ",
             outcome.evaluated, " new trials, ", outcome.reused, " reused and ",
             outcome.failed, " failed"));
    lastLine = Clock::now();
  }
}

void Progress::show(const TrialEvent &event) {
  std::scoped_lock lock(mutex);
  const Trial &trial = event.trial;
  Active &state = active.at(&event.job);
  state.budget = std::max<size_t>(event.budget, 1);
  if (!fractionAtStart) {
    state.trials = event.trials - 1;
    bool isTimed = run.budget.seconds || run.budget.totalSeconds;
    fractionAtStart = isTimed ? 0 : fractionDone();
  }
  state.trials = event.trials;
  state.bestUs = event.bestUs;
  bool isNews = trial.status == Status::Ok
                    ? !onTerminal && event.isBest
                    : state.failures.insert(trial.status).second;
  if (!isVerbose && !isNews)
    return;
  clear();
  note(cat(plainLine(labelOf(event.job.names, trial.series.problem)),
           ": trial ", event.trials, ": ",
           trial.timeUs ? cat(formatTime(trial.timeUs), " ",
                              trial.series.device.source())
                        : cat(toString(trial.status), ": ", trial.reason)));
}

void Progress::tick() {
  std::vector<const Lane *> busy;
  for (const Lane &lane : lanes)
    if (active.contains(lane.job))
      busy.push_back(&lane);
  if (busy.empty())
    return;
  if (onTerminal)
    return drawBar(*busy.front(), busy.size() - 1);
  // The longer a run lasts, the less often it needs to say so.
  if (secondsSince(lastLine) < std::clamp(secondsSince(start) / 20, 5.0, 30.0))
    return;
  for (const Lane *lane : busy)
    log(*lane->job, cat(activityOf(*lane->job, lane->requests), ", with ",
                        active.at(lane->job).trials, " configs tried"));
}

void Progress::drawBar(const Lane &lane, size_t others) const {
  constexpr int kBarWidth = 10;
  const Job &job = *lane.job;
  const Active &state = active.at(&job);
  // What a narrow terminal cuts off comes last.
  std::string line = plainLine(fmt::format(
      "[{:<{}}] {}  {}/{}{} {}: {}{}  {}",
      std::string(size_t(fractionDone() * kBarWidth), '#'), kBarWidth,
      timeLeft(), state.number, run.jobs.size(),
      others ? cat(" and ", others, " more,") : "",
      job.names.empty() ? job.problem.kernel : job.names.front(),
      activityOf(job, lane.requests),
      state.bestUs
          ? cat("  trial ", state.trials, "  best ", formatTime(state.bestUs))
          : "",
      describe(job.problem)));
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    line.resize(std::min<size_t>(line.size(), size.ws_col - 1));
  clear();
  std::fputs(line.c_str(), stderr);
}

} // namespace xetune
