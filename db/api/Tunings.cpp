#include "xetune/Lookup.h"

#include "db/encoding/Json.h"
#include "db/encoding/TargetFile.h"
#include "db/lookup/AnswerJson.h"
#include "space/Family.h"

#include <utility>

namespace xetune {

/// A model repeats its layers, so answers are kept until a database changes.
struct Tunings::State {
  using Question = std::tuple<std::string, decltype(Request::keys), std::string,
                              std::string, std::string, std::string>;
  static constexpr size_t kMostKept = 512;

  explicit State(const Strings &databases)
      : lookup(databases), version(lookup.version()) {}

  const Lookup lookup;
  std::mutex mutex;
  /// No answer in `kept` was sought before the databases had this version.
  int64_t version;
  std::map<Question, Choice, std::less<>> kept;
};

Tunings::Tunings(const std::vector<std::string> &databases)
    : state(std::make_unique<State>(databases)) {}
Tunings::Tunings(Tunings &&) noexcept = default;
Tunings &Tunings::operator=(Tunings &&) noexcept = default;
Tunings::~Tunings() = default;

static std::unique_ptr<Kernel> kernelOf(const Request &request,
                                        const std::string &compiler) {
  Problem problem{.kernel = request.kernel};
  for (const auto &[key, value] : request.keys)
    problem.keys[key] =
        std::visit([](const auto &held) { return Value(held); }, value);
  return bindKernel(canonical(problem),
                    loadTarget(request.target).with(compilerNamed(compiler)));
}

static Query queryOf(const Request &request) {
  return {queriedDevice(request.device), parseCacheMode(request.cache)};
}

static Choice choose(const Lookup &lookup, const Request &request,
                     const std::string &compiler) {
  std::unique_ptr<Kernel> kernel = kernelOf(request, compiler);
  Answer answer = lookup.find(*kernel, queryOf(request));
  return {.config = std::move(answer.dispatch.back().config),
          .source = toString(answer.source),
          .timeUs = answer.timeUs,
          .stale = answer.stale,
          .skippedIllegal = answer.skippedIllegal};
}

Choice Tunings::find(const Request &request) const {
  return findFor(request, kBuiltInCompiler);
}

Choice Tunings::findFor(const Request &request,
                        const std::string &compiler) const {
  // The file may have been edited since an answer was kept.
  if (isTargetFile(request.target))
    return choose(state->lookup, request, compiler);
  auto question = std::tie(request.kernel, request.keys, request.target,
                           request.device, request.cache, compiler);
  std::unique_lock lock(state->mutex);
  if (auto found = state->kept.find(question); found != state->kept.end()) {
    int64_t now = state->lookup.version();
    if (std::exchange(state->version, now) == now)
      return found->second;
    state->kept.clear();
  }
  int64_t version = state->version;
  lock.unlock();

  Choice choice = choose(state->lookup, request, compiler);
  lock.lock();
  if (state->kept.size() == State::kMostKept)
    state->kept.clear();
  if (state->version == version)
    state->kept.emplace(question, choice);
  return choice;
}

std::string Tunings::findJson(const Request &request,
                              const std::string &compiler) const {
  std::unique_ptr<Kernel> kernel = kernelOf(request, compiler);
  return dump(toJson(*kernel, state->lookup.find(*kernel, queryOf(request))));
}

std::map<std::string, std::string> layoutsOf(const Request &request,
                                             const Config &config) {
  // Only the rules that hold for every compiler apply.
  std::unique_ptr<Kernel> kernel = kernelOf(request, "any");
  std::optional<Point> point = kernel->legalPoint(config);
  if (!point)
    throw InputError("the config is incomplete or illegal; `xetune explain` "
                     "says why");
  std::map<std::string, std::string> texts;
  for (const auto &[tensor, layout] : kernel->layouts(*point))
    texts[tensor] = toString(layout);
  return texts;
}

bool isLaneLevel(const Request &, const Config &) { return false; }

} // namespace xetune
