// Configs use lookaheads, which LLVM's regular expressions lack, and the
// standard library's have no limit on backtracking. So this is PCRE2.
#include "tuner/models/NamePatterns.h"

#include "space/Error.h"
#include "space/Text.h"
#include "tuner/models/ModelFiles.h"

#include <fnmatch.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

namespace xetune {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T *)>;

struct NamePatterns::Compiled {
  explicit Compiled(const std::string &pattern) {
    int error = 0;
    PCRE2_SIZE offset = 0;
    code.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.data()),
                             pattern.size(), 0, &error, &offset, nullptr));
    if (!code)
      throw InputError(cat(quotedList({pattern}), " is no regular expression"));
  }

  Owned<pcre2_code> code{nullptr, pcre2_code_free};
  Owned<pcre2_match_data> data{pcre2_match_data_create(1, nullptr),
                               pcre2_match_data_free};
  Owned<pcre2_match_context> context{pcre2_match_context_create(nullptr),
                                     pcre2_match_context_free};
};

bool NamePatterns::isPlain(const std::string &pattern) {
  return std::ranges::all_of(pattern, [](unsigned char c) {
    return std::isalnum(c) || c == '_' || c == '.';
  });
}

void NamePatterns::spend(int64_t steps) {
  constexpr int64_t kMostSteps = int64_t{1} << 30;
  if ((spent += steps) > kMostSteps)
    throw InputError(cat("matching its patterns against the layers' names "
                         "passes the limit of ",
                         kMostSteps, " steps"));
}

bool NamePatterns::matchesWildcard(const std::string &pattern,
                                   const std::string &name) {
  spend(int64_t(pattern.size() + name.size()));
  return fnmatch(pattern.c_str(), name.c_str(), FNM_NOESCAPE) == 0;
}

bool NamePatterns::matches(const std::string &pattern, const std::string &name,
                           bool isAnchored) {
  constexpr size_t kMostPatterns = 2048;
  constexpr uint32_t kMostStepsOfOne = 1 << 20;
  if (isPlain(pattern)) {
    spend(int64_t(pattern.size()) + 1);
    return isAnchored ? name.starts_with(pattern)
                      : name.find(pattern) != name.npos;
  }
  std::shared_ptr<Compiled> &own = compiled[pattern];
  if (compiled.size() > kMostPatterns)
    throw InputError(cat("it has more regular expressions than the limit of ",
                         kMostPatterns));
  if (!own)
    own = std::make_shared<Compiled>(pattern);
  // PCRE2 does not say how many steps it took, so the limit is raised until it
  // suffices.
  for (uint32_t steps = 64; steps <= kMostStepsOfOne; steps *= 4) {
    spend(steps);
    pcre2_set_match_limit(own->context.get(), steps);
    int result =
        pcre2_match(own->code.get(), reinterpret_cast<PCRE2_SPTR>(name.data()),
                    name.size(), 0, isAnchored ? PCRE2_ANCHORED : 0,
                    own->data.get(), own->context.get());
    if (result >= PCRE2_ERROR_NOMATCH)
      return result >= 0;
  }
  throw InputError(cat(quotedList({pattern}), " takes too long to match"));
}

} // namespace xetune
