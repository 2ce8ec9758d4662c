#include "codegen/custom/Schedule.h"

#include "space/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using llvm::StringRef;

namespace xetune {
namespace {

struct OpenKnob {
  std::string name;
  /// Where its value belongs in the text.
  size_t position;
  Shape options;
  /// Such as " : i32", if the options state their type.
  std::string type;
};

} // namespace

// Only the user's compiler can parse the script, and the knobs are needed
// without it.
static std::vector<OpenKnob> openKnobs(StringRef text) {
  static const llvm::Regex pattern(
      "transform\\.tune\\.knob<\"([^\"]*)\">[[:space:]]*options[[:space:]]*=[[:"
      "space:]]*(\\[([^]]*)\\])?");
  std::vector<OpenKnob> knobs;
  llvm::SmallVector<StringRef> parts;
  for (StringRef rest = text; pattern.match(rest, &parts);
       rest = text.substr(parts[0].end() - text.begin())) {
    StringRef before = text.take_front(parts[0].begin() - text.begin());
    if (before.substr(before.rfind('\n') + 1).contains("//"))
      continue;
    OpenKnob knob{.name = parts[1].str(),
                  .position = before.size() +
                              parts[0].find("options", parts[0].find("\">"))};
    for (StringRef option : llvm::split(parts[3], ',')) {
      auto [number, type] = option.split(':');
      if (!llvm::to_integer(number.trim(), knob.options.emplace_back(), 10)) {
        knob.options.clear();
        break;
      }
      knob.type = type.empty() ? "" : cat(" : ", type.trim());
    }
    knobs.push_back(knob);
  }
  return knobs;
}

std::map<std::string, Shape> knobsOfSchedule(const std::string &text) {
  std::map<std::string, Shape> options;
  for (const OpenKnob &knob : openKnobs(text))
    options.emplace(knob.name, knob.options);
  return options;
}

std::string withKnobsAsPlaceholders(std::string text) {
  std::vector<OpenKnob> knobs = openKnobs(text);
  for (const OpenKnob &knob : llvm::reverse(knobs))
    text.insert(knob.position,
                cat("= ${", knob.name, "}", knob.type, " from "));
  return text;
}

} // namespace xetune
