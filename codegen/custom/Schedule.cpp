#include "codegen/custom/Schedule.h"

#include "codegen/Tokens.h"
#include "space/Text.h"

#include "llvm/ADT/StringExtras.h"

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
  Tokens tokens(text);
  std::vector<OpenKnob> knobs;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (!tokens.areAt(i, {"transform.tune.knob", "<"}) ||
        !tokens.areAt(i + 3, {">", "options", "="}))
      continue;
    OpenKnob &knob = knobs.emplace_back();
    knob.name = tokens[i + 2].value();
    knob.position = tokens[i + 4].text.begin() - text.begin();
    for (i += 6; tokens[i] == "[" || tokens[i] == ","; i += 2) {
      if (!llvm::to_integer(tokens[i + 1].text, knob.options.emplace_back(),
                            10)) {
        knob.options.clear();
        break;
      }
      if (tokens[i + 2] == ":") {
        knob.type = cat(" : ", tokens[i + 3].text);
        i += 2;
      }
    }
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
