#include "tuner/formats/JsonReader.h"

#include "space/Text.h"

namespace xetune {

/// The library copies and prints values by recursion.
constexpr int kMaxDepth = 64;

static bool isBlank(int c) { return c == ' ' || c == '\t' || c == '\n'; }

bool startsLikeJson(InputFile &file) {
  int first = JsonReader(file).peek();
  return first == '{' || first == '[' || (first == '/' && file.snextc() == '/');
}

JsonReader::JsonReader(InputFile &file) : file(file) { file.rewind(); }

int JsonReader::peek() {
  while (isBlank(file.sgetc()))
    file.sbumpc();
  return file.sgetc();
}

void JsonReader::scanValue(std::string *text) {
  if (peek() == '/')
    throw file.error(file.line(), "JSON has no comments; delete this one");
  int depth = 0;
  bool inString = false, escaped = false, isFirst = true;
  for (int c = file.sgetc(); c != EOF; c = file.snextc(), isFirst = false) {
    bool closes = c == '}' || c == ']';
    if (!isFirst && !inString && depth <= 0 &&
        (closes || isBlank(c) || c == ',' || c == ':' || c == '{'))
      return;
    if (text)
      *text += char(c);
    if (inString) {
      if (c == '\n')
        return; // The quote is never closed, which the library reports.
      inString = escaped || c != '"';
      escaped = !escaped && c == '\\';
    } else if (c == '"') {
      inString = true;
    } else if (closes) {
      --depth;
    } else if ((c == '{' || c == '[') && ++depth > kMaxDepth) {
      throw file.error(file.line(), cat("lists and objects are nested more "
                                        "than ",
                                        kMaxDepth, " levels deep"));
    }
  }
}

void JsonReader::skip() { scanValue(nullptr); }

Json JsonReader::take() {
  peek();
  size_t line = file.line();
  std::string text;
  scanValue(&text);
  Json value;
  try {
    value = Json::parse(text);
  } catch (const Json::parse_error &error) {
    // A fault that shows only at the start of a line is in the line before.
    size_t before = std::min(text.size(), std::max<size_t>(error.byte, 2) - 2);
    line += std::count(text.data(), text.data() + before, '\n');
    file.atLine(line, [] { throw; });
  } catch (const Json::exception &) {
    file.atLine(line, [] { throw; });
  }
  return value;
}

void JsonReader::take(const std::function<void(Json)> &visit) {
  peek();
  size_t line = file.line();
  Json value = take();
  file.atLine(line, [&] { visit(std::move(value)); });
}

void JsonReader::expect(char wanted, const std::string &what) {
  int found = peek();
  if (found != wanted)
    throw file.error(file.line(),
                     cat("this is not valid JSON of this format: expected ",
                         what, found == EOF ? ", but the file ends" : ""));
  file.sbumpc();
}

void JsonReader::forEachBetween(char open, char close, bool mayBeOpen,
                                const std::function<void()> &visit) {
  auto hasEnded = [&] { return mayBeOpen && peek() == EOF; };
  expect(open, open == '[' ? "a list" : "an object");
  for (bool isFirst = true; !hasEnded() && peek() != close; isFirst = false) {
    if (size_t line = file.line(); !isFirst) {
      expect(',', cat("',' or '", std::string(1, close), "'"));
      if (peek() == close)
        throw file.error(line, "JSON allows no comma after the last item");
    }
    if (!hasEnded())
      visit();
  }
  file.sbumpc();
}

void JsonReader::forEachItem(const std::function<void()> &visit) {
  forEachBetween('[', ']', false, visit);
}

void JsonReader::forEachMember(
    const std::function<void(const std::string &key)> &visit, bool mayBeOpen) {
  forEachBetween('{', '}', mayBeOpen, [&] {
    if (peek() != '"')
      expect('"', "a key in double quotes");
    std::string key = take();
    expect(':', "':' after a key");
    visit(key);
  });
}

void JsonReader::expectEnd() {
  if (peek() != EOF)
    throw file.error(file.line(), "this is not valid JSON: more text follows "
                                  "the end of the value");
}

} // namespace xetune
