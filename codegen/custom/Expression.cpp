#include "codegen/custom/Expression.h"

#include "space/Error.h"
#include "space/Text.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace xetune {

Expression::Expression(std::string text, const Scope &scope)
    : written(std::move(text)) {
  Strings names = scope.knobs;
  for (const auto &[name, size] : scope.sizes)
    names.push_back(name);
  try {
    steps = parseExpression(written, names);
  } catch (const InputError &error) {
    throw InputError(cat("in '", written.substr(0, 200), "': ", error.what()));
  }
  for (size_t i = 0; i < steps.size(); ++i) {
    int name = steps[i].name;
    if (name < 0)
      continue;
    uses[names[name]] = i;
    if (name < std::ssize(scope.knobs))
      knobs |= knobSet(name);
    else
      steps[i] = {.constant = double(scope.sizes.at(names[name]))};
  }
}

static double leafValue(const ExpressionStep &step, const Point &point) {
  return step.name < 0 ? step.constant : point[step.name];
}

double Expression::value(const Point &point) const {
  llvm::SmallVector<double, 32> values;
  for (const ExpressionStep &step : steps) {
    auto [a, b, c] = step.operands;
    values.push_back(step.apply ? step.apply(values[a], values[b], values[c])
                                : leafValue(step, point));
  }
  return values.back();
}

int64_t Expression::wholeValue(const Point &point) const {
  double result = value(point);
  if (std::abs(result) <= 0x1p53 && result == std::floor(result))
    return int64_t(result);
  std::string given = bindings(point);
  throw InputError(llvm::formatv("'{0}' is {1:f3}{2}, not a whole number",
                                 written, result,
                                 given.empty() ? "" : " at " + given));
}

std::string Expression::bindings(const Point &point) const {
  Strings parts;
  for (const auto &[name, step] : uses)
    parts.push_back(cat(name, " = ", int64_t(leafValue(steps[step], point))));
  return join(parts);
}

std::string Expression::specialized(const Point &point,
                                    const Strings &kept) const {
  auto isWordy = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  std::string text;
  for (llvm::StringRef rest = written; !rest.empty();) {
    std::string word =
        (isWordy(rest[0]) ? rest.take_while(isWordy) : rest.take_front()).str();
    rest = rest.drop_front(word.size());
    auto use = uses.find(word);
    text += use == uses.end() || std::ranges::count(kept, word)
                ? word
                : cat(int64_t(leafValue(steps[use->second], point)));
  }
  return text;
}

template <typename Work>
static auto atPlace(const std::string &place, const Work &work) {
  try {
    return work();
  } catch (const InputError &error) {
    throw InputError(cat(place, ": ", error.what()));
  }
}

Template::Template(std::string_view text, const std::string &file,
                   const Scope &scope) {
  llvm::StringRef rest = text;
  for (int number = 1; !rest.empty(); ++number) {
    llvm::StringRef line;
    std::tie(line, rest) = rest.split('\n');
    // A comment is left as it is.
    for (size_t at = 0; (at = line.find("${")) < line.find("//");) {
      std::string place = cat(file, ":", number);
      size_t end = line.find('}', at);
      if (end == line.npos)
        throw InputError(place + ": '${' has no '}' on its line");
      placeholders.push_back(
          {std::exchange(tail, {}) + line.take_front(at).str(), place,
           atPlace(place, [&] {
             return Expression(line.slice(at + 2, end).str(), scope);
           })});
      line = line.drop_front(end + 1);
    }
    tail += line.str() + "\n";
  }
}

std::string Template::fill(const Point &point) const {
  std::string text;
  for (const Placeholder &each : placeholders)
    text += cat(each.before, atPlace(each.place, [&] {
                  return each.expression.wholeValue(point);
                }));
  return text + tail;
}

bool Template::mentions(const std::string &name) const {
  return std::ranges::any_of(placeholders, [&](const Placeholder &each) {
    return each.expression.mentions(name);
  });
}

std::string Template::marking(const std::string &name,
                              const std::string &mark) const {
  std::string text;
  for (const Placeholder &each : placeholders)
    text += each.before + (each.expression.mentions(name) ? mark : "1");
  return text + tail;
}

} // namespace xetune
