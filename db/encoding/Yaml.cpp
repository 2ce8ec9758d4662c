#include "db/encoding/Yaml.h"

#include "db/encoding/Thousands.h"
#include "db/encoding/YamlLimits.h"
#include "space/Text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <set>

namespace xetune {

constexpr size_t kMaxBytes = size_t{16} << 20;
constexpr size_t kMaxKeys = 256;
constexpr int kMaxMerges = 64;

std::string readInputFile(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::vector<char> chunk(1 << 16);
  while (text.size() <= kMaxBytes &&
         file.read(chunk.data(), std::ssize(chunk)).gcount() > 0)
    text.append(chunk.data(), file.gcount());
  if (text.size() > kMaxBytes)
    throw InputError(cat(path, " is larger than the limit of ", kMaxBytes >> 20,
                         " MiB; split it"));
  if (!file.eof())
    throw InputError(cat("cannot read ", path, ": ", std::strerror(errno)));
  return text;
}

Yaml Yaml::loadFile(const std::string &path) {
  std::string text = readInputFile(path);
  // YAML lets a lone CR end a line, but yaml-cpp does not.
  if (text.find('\n') == std::string::npos)
    std::ranges::replace(text, '\r', '\n');
  return loadText(text, path);
}

/// Text that was copied from a web page may have non-breaking spaces or fences.
static const char *likelyFix(const std::string &text) {
  if (text.find("\xC2\xA0") != std::string::npos)
    return "replace the non-breaking spaces with plain ones";
  if (text.find("```") != std::string::npos)
    return "remove the lines with ```";
  return "check the brackets, and indent with spaces";
}

Yaml Yaml::loadText(const std::string &text, const std::string &origin) {
  auto failAt = [&](int line, const std::string &message) {
    Yaml({}, origin, "", line).fail(message);
  };
  std::vector<YAML::Node> documents;
  std::set<std::string> aliased;
  try {
    aliased = checkYamlLimits(text, failAt);
    documents = YAML::LoadAll(text);
  } catch (const YAML::Exception &error) {
    failAt(error.mark.line,
           cat("not valid YAML (", error.msg, "); ", likelyFix(text)));
  }
  std::optional<YAML::Node> content;
  for (const YAML::Node &document : documents) {
    if (document.IsNull())
      continue;
    if (content)
      failAt(document.Mark().line, "a second YAML document; remove the '---'");
    content.emplace(document);
  }
  if (!content)
    throw InputError(origin + " is empty");
  Yaml document(*content, origin, "", content->Mark().line);
  document.aliasedKeys = std::move(aliased);
  return document;
}

Yaml Yaml::scalar(const std::string &key, const std::string &text,
                  const std::string &origin, size_t line) {
  return {YAML::Node(text), origin, key, int(line) - 1};
}

Yaml Yaml::holding(YAML::NodeType::value type, std::vector<Yaml> values) const {
  Yaml built(YAML::Node(type), origin, name, line);
  built.parts = std::make_shared<const std::vector<Yaml>>(std::move(values));
  return built;
}

Yaml Yaml::listOf(std::vector<Yaml> items) const {
  return holding(YAML::NodeType::Sequence, std::move(items));
}

Yaml Yaml::mapOf(std::vector<Yaml> entries) const {
  return holding(YAML::NodeType::Map, std::move(entries));
}

std::string Yaml::location() const {
  return origin.starts_with("--") ? origin : cat(origin, ":", line + 1);
}

void Yaml::fail(const std::string &message) const {
  throw InputError(cat(location(), ": ", message));
}

void Yaml::expected(const std::string &what) const {
  std::string found = node.IsMap() ? "a map" : "a list";
  if (node.IsScalar())
    found = cat("'", node.Scalar().substr(0, 64), "'");
  else if (node.IsNull())
    found = "nothing";
  fail(cat(name.empty() ? "expected " : cat("'", name, "' must be "), what,
           ", not ", found));
}

void Yaml::collect(std::vector<Yaml> &into, int &mergesLeft) const {
  if (!node.IsMap())
    expected("a map such as {key: value}");
  if (node.size() > kMaxKeys)
    fail(cat("a map has more than ", kMaxKeys, " keys"));
  std::set<std::string> own;
  std::vector<Yaml> merged;
  for (const auto &pair : node) {
    int at = pair.first.Mark().line;
    Yaml value(pair.second, origin, Yaml(pair.first, origin, "", at).text(),
               at);
    if (!own.insert(value.name).second)
      value.fail(cat("'", value.name, "' appears twice; keep one"));
    if (pair.second.IsNull() &&
        value.name.find_first_of(":=") != std::string::npos)
      value.fail(cat("'", value.name,
                     "' is read as one word; write 'key: value', "
                     "with a space after the colon"));
    if (pair.second.IsNull() && std::isdigit(uint8_t(value.name[0])))
      value.fail(cat("stray '", value.name,
                     "'; write a number without commas, "
                     "and several values as [a, b]"));
    if (value.name == "<<")
      merged.push_back(value);
    else if (!std::ranges::count(into, value.name, &Yaml::name))
      into.push_back(value);
  }
  for (const Yaml &merge : merged) {
    for (const Yaml &source : merge.items()) {
      if (--mergesLeft < 0)
        merge.fail(cat("a map merges more than ", kMaxMerges, " others"));
      source.collect(into, mergesLeft);
    }
  }
}

std::vector<Yaml> Yaml::entries() const {
  if (parts && isMap())
    return *parts;
  std::vector<Yaml> all;
  int mergesLeft = kMaxMerges;
  collect(all, mergesLeft);
  return all;
}

Yaml Yaml::entryOrSelf(const std::string &key) const {
  if (isMap())
    for (const Yaml &entry : entries())
      if (entry.name == key)
        return entry;
  return *this;
}

std::vector<Yaml> Yaml::items() const {
  if (!isList())
    return {*this};
  if (parts)
    return *parts;
  std::vector<Yaml> all;
  for (const YAML::Node &item : node) {
    Yaml value(item, origin, name, item.Mark().line);
    if (!all.empty() && all.back().node.IsScalar() && item.IsScalar() &&
        all.back().line == value.line)
      value.blaming([&] {
        checkNotSplitAtThousands(all.back().node.Scalar(), item.Scalar());
      });
    all.push_back(value);
  }
  return all;
}

std::string Yaml::text() const {
  if (!node.IsScalar())
    expected("a single value");
  return node.Scalar();
}

/// Whether the whole of a scalar is a decimal number.
template <typename T>
static bool parseScalar(const YAML::Node &node, T &value) {
  if (!node.IsScalar())
    return false;
  const std::string &text = node.Scalar();
  const char *last = text.data() + text.size();
  auto [end, error] = std::from_chars(text.data(), last, value);
  return error == std::errc() && end == last;
}

int64_t Yaml::integer(int64_t min, int64_t max) const {
  if (node.IsScalar() && mayGroupThousands(node.Scalar()))
    expected("a whole number without separators");
  int64_t value = 0;
  double real = 0;
  if (!parseScalar(node, value)) {
    // Scripts and spreadsheets write 512.0.
    if (!parseScalar(node, real) || real != std::floor(real))
      expected("a whole number");
    if (std::abs(real) > 0x1p53)
      expected("a smaller number");
    value = int64_t(real);
  }
  if (value < min || value > max)
    expected(max == INT64_MAX ? cat("at least ", min)
                              : cat("from ", min, " to ", max));
  return value;
}

double Yaml::positiveNumber() const {
  double value = 0;
  if (!parseScalar(node, value) || !(value > 0) || std::isinf(value))
    expected("a positive number");
  return value;
}

bool Yaml::flag() const {
  bool value = false;
  if (!YAML::convert<bool>::decode(node, value))
    expected("true or false");
  return value;
}

} // namespace xetune
