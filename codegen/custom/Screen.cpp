#include "codegen/custom/Screen.h"

#include "codegen/Tokens.h"
#include "space/Error.h"
#include "space/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Regex.h"

using llvm::StringRef;

namespace xetune {

[[noreturn]] static void refuse(const std::string &file, const Token &at,
                                const std::string &reason) {
  throw InputError(cat(file, ":", at.line, ": ", reason));
}

static bool isOneOf(const Token &token,
                    std::initializer_list<StringRef> texts) {
  return llvm::is_contained(texts, token.text);
}

static bool definesAlias(const Tokens &tokens, size_t i) {
  return tokens[i].text.find_first_of("#!") == 0 && tokens[i + 1] == "=";
}

/// The first number below 1 in the list at `i`, which is written as `[1, 2]` or
/// as `array<i32: 1, 2>`.
static std::optional<Token> sizeBelowOne(const Tokens &tokens, size_t i) {
  if (tokens.areAt(i, {"array", "<", "i32", ":"}))
    i += 3;
  else if (tokens[i] != "[")
    return std::nullopt;
  do {
    int32_t size = 0;
    StringRef text = tokens[++i].text;
    bool isNoSize = text.getAsInteger(text.starts_with("0x") ? 0 : 10, size);
    if (!isOneOf(tokens[i], {"]", ">"}) && (isNoSize || size < 1))
      return tokens[i];
  } while (tokens[++i] == ",");
  return std::nullopt;
}

static void checkLayouts(const Tokens &tokens, const std::string &file) {
  llvm::StringMap<std::optional<Token>> ofAliases;
  for (size_t i = 0; i < tokens.size(); ++i) {
    bool isField = tokens[i + 1] == "=" &&
                   llvm::is_contained({"sg_layout", "sg_data", "inst_data",
                                       "lane_layout", "lane_data"},
                                      tokens[i].value());
    if (!isField && !definesAlias(tokens, i))
      continue;
    std::optional<Token> wrong = sizeBelowOne(tokens, i + 2);
    if (!wrong)
      wrong = ofAliases.lookup(tokens[i + 2].text);
    if (!isField)
      ofAliases[tokens[i].text] = wrong;
    else if (wrong)
      refuse(file, *wrong, "a layout's sizes must be positive");
  }
}

static void checkNesting(const Tokens &tokens, const std::string &file) {
  constexpr int kMaxNesting = 200;
  int nesting = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    // An affine set compares with <= and >=.
    bool compares = tokens[i + 1] == "=" &&
                    tokens[i + 1].text.begin() == tokens[i].text.end();
    if (isOneOf(tokens[i], {"(", "[", "{"}) || (tokens[i] == "<" && !compares))
      ++nesting;
    else if (isOneOf(tokens[i], {")", "]", "}", ">"}))
      nesting = std::max(nesting - 1, 0);
    if (nesting > kMaxNesting)
      refuse(file, tokens[i],
             cat("brackets nest more than ", kMaxNesting, " deep"));
  }
}

void checkParsable(const std::string &text, const std::string &file) {
  Tokens tokens(text);
  checkLayouts(tokens, file);
  checkNesting(tokens, file);
}

void checkSelfContained(const std::string &text, const std::string &file) {
  // A string may name a pass, or hold a whole pipeline as a pass's option.
  constexpr StringRef kPasses[] = {"gpu-lower-to-", "gpu-module-to-binary",
                                   "snapshot-op-locations", "sparsifier",
                                   "transform-preload-library"};
  Tokens tokens(text);
  for (size_t i = 0; i < tokens.size(); ++i) {
    std::string value = tokens[i].value();
    bool links =
        tokens[i + 1] == "=" && (value == "link" || value == "linkFiles");
    if (links || llvm::any_of(kPasses, [&](StringRef pass) {
          return StringRef(value).contains(pass);
        }))
      refuse(file, tokens[i],
             cat(tokens[i].text.take_front(80),
                 " can open files or run programs, which a kernel and its "
                 "schedule may not"));
  }
}

std::string whyNotOnRange(const std::string &what, const std::string &name) {
  return cat(what, " cannot depend on ", name,
             ", since one kernel must serve its whole range; take ", name,
             " as a scalar argument, or from memref.dim");
}

/// The end of the body of the gpu.module at `i`, in either syntax.
static size_t endOfModule(const Tokens &tokens, size_t i) {
  for (; i < tokens.size(); ++i)
    if (tokens[i] == "[" || tokens[i] == "{") {
      bool isBody =
          tokens[i] == "{" && !isOneOf(tokens[i - 1], {"attributes", "<"});
      i = tokens.closing(i);
      if (isBody)
        break;
    }
  return i;
}

/// No macro can make a directive. So it is enough to drop all that Clang may
/// skip between a # and its word, or inside either.
void checkNoIncludes(const std::string &text, const std::string &file) {
  static const llvm::Regex directive(
      R"((#|%:|\?\?=)(/\*.*\*/|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|[uN]\{[^}]*\})*)"
      "_*(include|import|embed)");
  std::string dense;
  for (char c : text)
    if (c == '/' && dense.ends_with("??")) // A trigraph for a backslash.
      dense.resize(dense.size() - 2);
    else if (c > ' ' && c <= '~' && c != '\\')
      dense += c;
  if (directive.match(dense))
    throw InputError(cat(file,
                         " includes another file, even if in a comment, and a "
                         "problem must hold all of its source; paste that in"));
}

void checkIndependentOf(const std::string &name, const Template &source,
                        const std::string &file) {
  constexpr StringRef kMark = "xetune_range";
  std::string text = source.marking(name, kMark.str());
  Tokens tokens(text);
  llvm::StringSet<> dependentAliases;
  StringRef alias;
  size_t moduleEnd = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    std::string value = tokens[i].value();
    if (definesAlias(tokens, i))
      alias = tokens[i].text;
    else if (value == "func.func" || value == "gpu.module")
      alias = "";
    if (value == "gpu.module" && i >= moduleEnd)
      moduleEnd = endOfModule(tokens, i);
    if (!tokens[i].text.contains(kMark) && !dependentAliases.contains(value))
      continue;
    if (i < moduleEnd)
      refuse(file, tokens[i], whyNotOnRange("the kernel's text", name));
    if (!alias.empty())
      dependentAliases.insert(alias);
  }
}

} // namespace xetune
