#include "xetune-c/Lookup.h"

#include "db/encoding/Json.h"
#include "space/Ranges.h"
#include "space/Text.h"
#include "xetune/Lookup.h"

#include <cmath>

using namespace xetune;

struct XetuneTunings : Tunings {
  using Tunings::Tunings;
};

struct XetuneChoice : Choice {
  std::map<std::string, std::string> layouts;
};

static thread_local std::string lastError;

/// No exception may reach C.
template <typename Make>
static auto orNull(const Make &make) -> decltype(make()) {
  try {
    return make();
  } catch (const Json::exception &error) {
    lastError = std::string("the problem must be a JSON object with a "
                            "\"kernel\" and its keys: ") +
                error.what();
  } catch (const std::exception &error) {
    lastError = error.what();
  }
  return nullptr;
}

template <typename T>
static T *required(T *pointer, const char *name) {
  if (!pointer)
    throw InputError(std::string("'") + name + "' must not be NULL");
  return pointer;
}

static Request requestOf(const char *problem, const char *target,
                         const char *device, const char *cache) {
  auto parsed = Json::parse(required(problem, "problem")).get<Problem>();
  Request request{parsed.kernel};
  for (const auto &[key, value] : writtenKeys(parsed))
    request.keys[key] = std::visit(
        []<typename Held>(const Held &held) -> Request::Value {
          if constexpr (std::is_same_v<Held, double>)
            return shortest(held);
          else
            return held;
        },
        value);
  if (target)
    request.target = target;
  if (device)
    request.device = device;
  if (cache)
    request.cache = cache;
  return request;
}

const char *xetuneLastError() { return lastError.c_str(); }

XetuneTunings *xetuneOpen(const char *const *databases, size_t count) {
  return orNull([&] {
    Strings paths;
    for (size_t i = 0; i < count; ++i)
      paths.emplace_back(
          required(required(databases, "databases")[i], "databases[i]"));
    return new XetuneTunings(paths);
  });
}

void xetuneClose(XetuneTunings *tunings) { delete tunings; }

XetuneChoice *xetuneFind(const XetuneTunings *tunings, const char *problem,
                         const char *target, const char *device,
                         const char *cache) {
  return xetuneFindFor(tunings, problem, target, device, cache, nullptr);
}

XetuneChoice *xetuneFindFor(const XetuneTunings *tunings, const char *problem,
                            const char *target, const char *device,
                            const char *cache, const char *compiler) {
  return orNull([&] {
    Request request = requestOf(problem, target, device, cache);
    Choice choice =
        required(tunings, "tunings")
            ->findFor(request, compiler ? compiler : kBuiltInCompiler);
    return new XetuneChoice{choice, layoutsOf(request, choice.config)};
  });
}

const char *xetuneFindJson(const XetuneTunings *tunings, const char *problem,
                           const char *target, const char *device,
                           const char *cache, const char *compiler) {
  static thread_local std::string line;
  return orNull([&] {
    line = required(tunings, "tunings")
               ->findJson(requestOf(problem, target, device, cache),
                          compiler ? compiler : kBuiltInCompiler);
    return line.c_str();
  });
}

void xetuneChoiceFree(XetuneChoice *choice) { delete choice; }

const char *xetuneChoiceSource(const XetuneChoice *choice) {
  return choice->source.c_str();
}

double xetuneChoiceTimeUs(const XetuneChoice *choice) {
  return choice->timeUs.value_or(NAN);
}

bool xetuneChoiceIsStale(const XetuneChoice *choice) { return choice->stale; }

bool xetuneChoiceSkippedIllegal(const XetuneChoice *choice) {
  return choice->skippedIllegal;
}

bool xetuneChoiceKnob(const XetuneChoice *choice, const char *name,
                      int64_t *value) {
  auto found = choice->config.find(name);
  if (found == choice->config.end())
    return false;
  *value = found->second;
  return true;
}

const char *xetuneChoiceKnobName(const XetuneChoice *choice, size_t index) {
  if (index >= choice->config.size())
    return nullptr;
  return std::next(choice->config.begin(), ptrdiff_t(index))->first.c_str();
}

const char *xetuneChoiceLayout(const XetuneChoice *choice, const char *tensor) {
  auto found = choice->layouts.find(tensor);
  return found == choice->layouts.end() ? nullptr : found->second.c_str();
}

bool xetuneChoiceIsLaneLevel(const XetuneChoice *) { return false; }
