#include "codegen/custom/Expression.h"

#include "space/Error.h"
#include "space/Text.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

#include <muParser.h>

#include <cmath>

namespace xetune {

struct Expression::State {
  mu::Parser parser;
  /// The knobs, then the sizes. The parser points into this.
  std::vector<double> values;
};

/// Leaves the parser only what makes sense for whole numbers.
static void defineLanguage(mu::Parser &parser) {
  parser.ClearConst();
  parser.ClearFun();
  using Binary = double (*)(double, double);
  static const std::map<std::string, Binary> functions = {
      {"min", [](double a, double b) { return std::min(a, b); }},
      {"max", [](double a, double b) { return std::max(a, b); }},
      {"ceildiv", [](double a, double b) { return std::ceil(a / b); }},
      {"floordiv", [](double a, double b) { return std::floor(a / b); }}};
  for (const auto &[name, function] : functions)
    parser.DefineFun(name, function);
  parser.DefineOprt(
      "%", [](double a, double b) { return std::fmod(a, b); }, mu::prMUL_DIV,
      mu::oaLEFT, true);
  parser.DefineInfixOprt("!", [](double a) { return double(a == 0); });
}

Expression::Expression(std::string text, const Scope &scope)
    : written(std::move(text)), state(std::make_unique<State>()) {
  auto fail = [&](const std::string &why) {
    throw InputError(cat("in '", written.substr(0, 200), "': ", why));
  };
  // The library would take this for an assignment.
  static const llvm::Regex loneEquals("(^|[^=<>!])=($|[^=])");
  if (loneEquals.match(written))
    fail("write == to compare");

  Words names = scope.knobs;
  auto &[parser, values] = *state;
  values.resize(names.size());
  for (const auto &[name, size] : scope.sizes) {
    names.push_back(name);
    values.push_back(double(size));
  }
  try {
    defineLanguage(parser);
    parser.SetExpr(written);
    for (const auto &[name, unused] : mu::varmap_type(parser.GetUsedVar())) {
      size_t index = std::ranges::find(names, name) - names.begin();
      if (index == names.size())
        fail(unknownWord("name", name, names));
      parser.DefineVar(name, &values[index]);
      knobs |= index < scope.knobs.size() ? knobSet(index) : 0;
    }
    parser.Eval();
    if (parser.GetNumResults() != 1)
      fail("a comma outside a function's brackets");
  } catch (const mu::ParserError &error) {
    fail(error.GetMsg());
  }
}

Expression::Expression(Expression &&) noexcept = default;
Expression::~Expression() = default;

double Expression::value(const Point &point) const {
  for (size_t i = 0; i < point.size(); ++i)
    if (knobs & knobSet(i))
      state->values[i] = point[i];
  return state->parser.Eval();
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
  value(point);
  Words parts;
  for (const auto &[name, address] : state->parser.GetVar())
    parts.push_back(cat(name, " = ", int64_t(*address)));
  return join(parts);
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

} // namespace xetune
