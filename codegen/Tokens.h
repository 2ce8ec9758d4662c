// The tokens of MLIR text. They serve where MLIR 22's parser cannot: for a
// newer release's syntax, and for text that would crash that parser. MLIR does
// not install its own lexer.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <vector>

namespace xetune {

struct Token {
  /// A name with its sigil, a number, a string with its quotes, `->`, or any
  /// other character.
  llvm::StringRef text;
  int line = 0;

  bool operator==(llvm::StringRef other) const { return text == other; }
  bool isString() const { return text.starts_with('"'); }
  /// The bytes that a string stands for, or the text of any other token.
  std::string value() const;
};

/// Refers to the text that it was made from.
class Tokens {
public:
  explicit Tokens(llvm::StringRef text);

  size_t size() const { return all.size(); }
  /// Empty for an index outside the text.
  Token operator[](size_t index) const {
    return index < size() ? all[index] : Token();
  }
  /// Whether these tokens follow each other from `index` on.
  bool areAt(size_t index, std::initializer_list<llvm::StringRef> texts) const;
  /// The bracket that closes the `(`, `[` or `{` at `open`, or else `size()`.
  size_t closing(size_t open) const;

private:
  std::vector<Token> all;
};

} // namespace xetune
