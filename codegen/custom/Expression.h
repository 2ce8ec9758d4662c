// The expressions of a custom kernel, and the source that they fill in.
#pragma once

#include "codegen/custom/ExpressionParser.h"
#include "space/Kernel.h"

namespace xetune {

/// The names that expressions may use.
struct Scope {
  Strings knobs;
  Config sizes;
};

class Expression {
public:
  /// Throws `InputError` if the text is not one expression of known names.
  Expression(std::string text, const Scope &scope);

  const std::string &text() const { return written; }
  KnobSet reads() const { return knobs; }
  double value(const Point &point) const;
  /// Throws `InputError` unless the value is a whole number.
  int64_t wholeValue(const Point &point) const;
  /// The values of the names that it uses, as in "m = 4, wg_m = 8".
  std::string bindings(const Point &point) const;
  bool mentions(const std::string &name) const { return uses.contains(name); }
  /// The text, with the value in place of each name but those of `kept`.
  std::string specialized(const Point &point, const Strings &kept) const;

private:
  std::string written;
  KnobSet knobs = 0;
  /// A size is a constant here, so a name is a knob.
  std::vector<ExpressionStep> steps;
  /// The step that reads each name.
  std::map<std::string, size_t> uses;
};

/// Text with `${expression}` placeholders. Filling them in moves no line.
class Template {
public:
  /// Errors, here and in `fill`, are `InputError`s that name the file's line.
  Template(std::string_view text, const std::string &file, const Scope &scope);
  std::string fill(const Point &point) const;
  bool mentions(const std::string &name) const;
  /// With `mark` for each placeholder that mentions `name`, and 1 for the rest.
  std::string marking(const std::string &name, const std::string &mark) const;

private:
  struct Placeholder {
    std::string before, place;
    Expression expression;
  };
  std::vector<Placeholder> placeholders;
  std::string tail;
};

} // namespace xetune
