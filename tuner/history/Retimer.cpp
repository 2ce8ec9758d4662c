#include "tuner/history/Retimer.h"

#include "codegen/compiler/Toolchain.h"
#include "space/Family.h"
#include "space/Text.h"

#include <algorithm>

namespace xetune {

Retimer::Retimer(const std::optional<Target> &own, const CompilerSpec &given,
                 EvaluatorOptions options)
    : options(std::move(options)) {
  Target target = own.value_or(findTarget(kDefaultTarget)).with(given);
  prepareCompiler(target);
  compiler = target.compiler;
  if (own)
    targets[own->name] = target;
}

static std::optional<Target> findAnyTarget(const std::string &name) {
  auto found = std::ranges::find(builtInTargets(), name, &Target::name);
  return found != builtInTargets().end() ? *found : findGuessedTarget(name);
}

const Target *Retimer::targetOf(const Series &series) const {
  auto [entry, isNew] = targets.try_emplace(series.target);
  std::optional<Target> &target = entry->second;
  if (isNew)
    target = findAnyTarget(series.target);
  if (!target)
    return nullptr;
  target->compiler = compiler;
  return &*target;
}

void Retimer::use(const DeviceInfo &device, const DeviceId &id) {
  if (!evaluators.contains(id.name))
    evaluators[id.name] = std::make_unique<Evaluator>(device, options);
}

/// Through the same API if it can, so that a history has no needless step.
static std::optional<DeviceInfo> findDevice(const DeviceId &id) {
  for (const DeviceInfo &info : builtInDevices())
    if (info.id.name == id.name)
      return chooseDevice(info.selector);
  std::optional<DeviceInfo> found;
  for (const DeviceInfo &info : listDevices()) {
    if (info.refusal)
      continue;
    if (info.id.name == id.name)
      return info;
    if (info.id == id && !found)
      found = info;
  }
  return found;
}

Evaluator *Retimer::evaluatorOf(const Series &series) {
  if (!evaluators.contains(series.device.name))
    if (std::optional<DeviceInfo> device = findDevice(series.device))
      use(*device, series.device);
  return evaluators[series.device.name].get();
}

std::optional<std::string> Retimer::whyNot(const Series &series) {
  if (series.compiler != compiler.name)
    return cat("they are of the compiler ", series.compiler,
               "; give it with --compiler");
  const Target *target = targetOf(series);
  if (!target)
    return cat("the target ", series.target,
               " is not built in; give its file with --target");
  const DeviceId &id = series.device;
  Evaluator *evaluator = evaluatorOf(series);
  if (!evaluator || evaluator->device.idFor(*target) != id)
    return cat("this machine is not known to have that ", id.name,
               id.identity.empty() ? "" : cat(" (", id.identity, ")"));
  return std::nullopt;
}

static Point pointOf(const Kernel &kernel, const Config &config) {
  Point point = kernel.withNeutrals(kernel.toPoint(config));
  if (kernel.unsetKnobs(point))
    throw InputError("it leaves knobs open");
  if (std::vector<Violation> broken = kernel.violations(point); !broken.empty())
    throw InputError(broken.front().message);
  return point;
}

Trial Retimer::evaluate(const StoredWinner &winner,
                        std::optional<size_t> samples) {
  const Series &series = winner.series;
  Evaluator &evaluator = *evaluatorOf(series);
  auto refusal = [&](const std::string &reason) {
    Trial trial{.series = series,
                .config = winner.config,
                .status = Status::CompileError,
                .reason = reason,
                .tools = evaluator.tools(compiler),
                .recorded = timestamp()};
    // A problem that cannot be bound could not be imported again either.
    trial.series.problem = winner.editedFrom.value_or(series.problem);
    return trial;
  };
  constexpr std::string_view kEdited = "the source was edited: ";
  if (!winner.unreadable.empty())
    return refusal(cat(kEdited, winner.unreadable));
  std::unique_ptr<Kernel> kernel;
  Point point;
  try {
    kernel = bindKernel(canonical(series.problem), *targetOf(series));
    point = pointOf(*kernel, winner.config);
  } catch (const InputError &error) {
    return refusal(
        cat(winner.editedFrom ? kEdited : "the config is not legal today: ",
            error.what()));
  }
  Trial trial;
  try {
    trial = evaluator.evaluate(*kernel, point, series.cache, samples);
  } catch (const InputError &error) {
    // The reference is compiled only now, and may be what the edit broke.
    if (!winner.editedFrom)
      throw;
    return refusal(cat(kEdited, error.what()));
  }
  // A knob added since, at its neutral value, must not start a new history.
  trial.config = winner.config;
  // So that `samples_us` alone carries the result of any device.
  if (trial.timeUs && trial.samplesUs.empty())
    trial.samplesUs = {*trial.timeUs};
  return trial;
}

} // namespace xetune
