#include "codegen/Tokens.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace xetune {

std::string Token::value() const {
  if (!isString())
    return text.str();
  std::string bytes;
  for (StringRef rest = text.drop_front(); !rest.empty() && rest[0] != '"';) {
    uint8_t code = 0;
    if (!rest.consume_front("\\") || rest.empty()) {
      bytes += rest.take_front();
    } else if (rest.size() > 1 &&
               llvm::tryGetHexFromNibbles(rest[0], rest[1], code)) {
      bytes += char(code);
      rest = rest.drop_front();
    } else {
      bytes += rest[0] == 'n' ? '\n' : rest[0] == 't' ? '\t' : rest[0];
    }
    rest = rest.substr(1);
  }
  return bytes;
}

/// Of the token with which `text` starts.
static size_t lengthOf(StringRef text) {
  auto isInName = [](char c) {
    return llvm::isAlnum(c) || StringRef("_.$").contains(c);
  };
  if (isInName(text[0]) || StringRef("#!%@^").contains(text[0]))
    return 1 + text.drop_front().take_while(isInName).size();
  if (text[0] != '"')
    return text.starts_with("->") ? 2 : 1;
  size_t end = 1;
  while (end < text.size() && text[end] != '"')
    end += text[end] == '\\' ? 2 : 1;
  return end + 1;
}

Tokens::Tokens(StringRef text) {
  for (int line = 1; !text.empty();) {
    bool isComment = text.starts_with("//");
    StringRef next = text.take_front(isComment ? text.find_first_of("\r\n")
                                               : lengthOf(text));
    if (!isComment && !llvm::isSpace(next[0]))
      all.push_back({.text = next, .line = line});
    line += int(next.count('\n'));
    text = text.drop_front(next.size());
  }
}

bool Tokens::areAt(size_t index, std::initializer_list<StringRef> texts) const {
  return llvm::all_of(texts,
                      [&](StringRef text) { return (*this)[index++] == text; });
}

size_t Tokens::closing(size_t open) const {
  for (int depth = 0; open < size(); ++open) {
    char first = all[open].text[0];
    depth += int(StringRef("([{").contains(first)) -
             int(StringRef(")]}").contains(first));
    if (depth == 0)
      return open;
  }
  return size();
}

} // namespace xetune
