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

/// Texts that every match of a pattern holds. They turn most names away at far
/// less cost than matching does. It stops at the first group or class.
static Strings literalsOf(const std::string &pattern) {
  Strings literals(1);
  if (pattern.find('|') != pattern.npos)
    return literals;
  for (size_t i = 0; i < pattern.size(); ++i) {
    unsigned char c = pattern[i];
    if (std::isalnum(c) || c == '_') {
      literals.back() += char(c);
    } else if (c == '\\' && pattern[i + 1] == '.') {
      literals.back() += pattern[++i];
    } else {
      // The letter before a quantifier may be absent.
      if (c != '.' && c != '$' && !literals.back().empty())
        literals.back().pop_back();
      if (c != '.' && c != '*' && c != '^')
        break;
      literals.emplace_back();
    }
  }
  return literals;
}

struct NamePatterns::Compiled {
  explicit Compiled(const std::string &pattern)
      : literals(literalsOf(pattern)) {
    int error = 0;
    PCRE2_SIZE offset = 0;
    code.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.data()),
                             pattern.size(), 0, &error, &offset, nullptr));
    if (!code)
      throw InputError(cat(quotedList({pattern}), " is no regular expression"));
  }

  Strings literals;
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
  constexpr int64_t kMostSteps = int64_t{1} << 28;
  spent += steps;
  if (spent > kMostSteps)
    throw InputError(cat("matching its patterns against the layers' names "
                         "passes the limit of ",
                         kMostSteps, " steps"));
}

bool NamePatterns::matchesWildcard(const std::string &pattern,
                                   const std::string &name) {
  size_t start = std::min(pattern.find_first_of("*?["), pattern.size());
  spend(1);
  if (name.compare(0, start, pattern, 0, start) != 0)
    return false;
  spend(int64_t(pattern.size()));
  return fnmatch(pattern.c_str(), name.c_str(), FNM_NOESCAPE) == 0;
}

bool NamePatterns::matches(const std::string &pattern, const std::string &name,
                           bool isAnchored) {
  constexpr size_t kMostPatterns = 2048;
  constexpr uint32_t kMostStepsOfOne = 1 << 20;
  spend(2 + int64_t(pattern.size() / 16));
  if (isPlain(pattern)) {
    return isAnchored ? name.starts_with(pattern)
                      : name.find(pattern) != name.npos;
  }
  std::shared_ptr<Compiled> &own = compiled[pattern];
  if (compiled.size() > kMostPatterns)
    throw InputError(cat("it has more regular expressions than the limit of ",
                         kMostPatterns));
  if (!own)
    own = std::make_shared<Compiled>(pattern);
  if (std::ranges::any_of(own->literals, [&](const std::string &literal) {
        return name.find(literal) == name.npos;
      }))
    return false;
  // PCRE2 does not say how many steps it took, so the limit is raised until it
  // suffices.
  for (uint32_t steps = 128; steps <= kMostStepsOfOne; steps *= 4) {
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
