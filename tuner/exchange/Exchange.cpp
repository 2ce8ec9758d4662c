#include "tuner/exchange/Exchange.h"

#include "space/Text.h"

#include <sstream>

namespace xetune {

const Format &findFormat(const std::string &name) {
  static const std::vector<Format> formats = {jsonLinesFormat(), csvFormat(),
                                              t4Format(), lighthouseFormat()};
  Words names;
  for (const Format &format : formats) {
    if (format.name == lowercase(name))
      return format;
    names.push_back(format.name);
  }
  throw InputError(unknownWord("format", name, names));
}

const Format &detectFormat(std::string_view text) {
  constexpr std::string_view kBlanksAndMark = " \t\r\n\xEF\xBB\xBF";
  text.remove_prefix(
      std::min(text.find_first_not_of(kBlanksAndMark), text.size()));
  if (text.starts_with('['))
    return findFormat("lighthouse");
  if (!text.empty() && !text.starts_with('{'))
    return findFormat("csv");
  // A damaged file is to get the error of the format that it was meant to have.
  bool hasResults = text.find("\"results\"") != text.npos;
  Json first = Json::parse(text.substr(0, text.find('\n')), nullptr, false);
  bool isT4 = first.is_object() ? first.contains("results") : hasResults;
  return findFormat(isT4 ? "t4" : "jsonl");
}

/// The library's message without its code, and without its own idea of the
/// line.
static std::string reasonOf(const Json::exception &error) {
  std::string text = error.what();
  if (dynamic_cast<const Json::parse_error *>(&error))
    return "this is not valid JSON: " + text.substr(text.find(": ") + 2);
  return text.substr(text.find("] ") + 2);
}

void atLine(const ImportFile &file, size_t line,
            const std::function<void()> &read) {
  try {
    read();
  } catch (const InputError &error) {
    throw InputError(cat(file.path, ":", line, ": ", error.what()));
  } catch (const Json::exception &error) {
    throw InputError(cat(file.path, ":", line, ": ", reasonOf(error)));
  }
}

void forEachItem(
    const ImportFile &file, const std::optional<std::string> &key,
    const std::function<void(const Json &item, const Json &whole)> &visit) {
  // The parser tells no positions, but the stream that it reads from does.
  std::istringstream stream(file.text);
  size_t line = 1;
  auto counted = file.text.begin();
  auto currentLine = [&] {
    auto end = file.text.begin() + std::streamoff(stream.rdbuf()->pubseekoff(
                                       0, std::ios::cur, std::ios::in));
    line += std::count(std::exchange(counted, end), end, '\n');
    return line;
  };

  using Event = Json::parse_event_t;
  std::vector<size_t> lines;
  bool inList = !key;
  auto noteLine = [&](int depth, Event event, const Json &parsed) {
    if (key && depth == 1 && event == Event::key) {
      inList = parsed == *key;
      if (inList)
        lines.clear();
    } else if (inList && depth == (key ? 2 : 1) && event != Event::key &&
               event != Event::object_end && event != Event::array_end) {
      lines.push_back(currentLine());
    }
    return true;
  };
  Json whole;
  try {
    whole = Json::parse(stream, noteLine);
  } catch (const Json::exception &) {
    atLine(file, currentLine(), [] { throw; });
  }

  const Json &list = key && whole.contains(*key) ? whole.at(*key) : whole;
  if (!list.is_array() || (key && &list == &whole))
    throw InputError(cat(file.path, ":1: expected a list of ",
                         key.value_or("configs"), "; check --format"));
  for (size_t i = 0; i < list.size(); ++i)
    atLine(file, lines.at(i), [&] { visit(list[i], whole); });
}

} // namespace xetune
