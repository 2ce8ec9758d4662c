#include "space/Error.h"
#include "space/ListedValues.h"
#include "space/Text.h"
#include "space/custom/Custom.h"

#include <algorithm>
#include <utility>

namespace xetune {

/// A name that ends in "*" stands for names of the user's choosing.
static const std::map<std::string, Field> &fields() {
  static const std::map<std::string, Field> all = {
      {"file", Field::Text},
      {"text", Field::Text},
      {"hash", Field::Text},
      {"entry", Field::Text},
      {"schedule", Field::Map},
      {"schedule.file", Field::Text},
      {"schedule.text", Field::Text},
      {"sizes", Field::Map},
      {"sizes.*", Field::Number},
      {"arguments", Field::Map},
      {"arguments.*", Field::TextOrTexts},
      {"signature", Field::Map},
      {"signature.*", Field::Map},
      {"signature.*.name", Field::Text},
      {"signature.*.role", Field::Text},
      {"signature.*.dtype", Field::Text},
      {"signature.*.shape", Field::Texts},
      {"signature.*.value", Field::Text},
      {"knobs", Field::Map},
      {"knobs.*", Field::Numbers},
      {"constraints", Field::Texts},
      {"launch", Field::Map},
      {"launch.grid", Field::Texts},
      {"launch.block", Field::Texts},
      {"operations", Field::Text},
      {"reference", Field::Map},
      {"reference.function", Field::Text},
      {"reference.file", Field::Text},
      {"reference.text", Field::Text},
      {"reference.config", Field::Map},
      {"reference.config.*", Field::Number},
      {"reference.inputs", Field::Map},
      {"reference.inputs.*", Field::Text},
      {"reference.output", Field::Text},
      {"reference.outputs", Field::Map},
      {"reference.outputs.*", Field::Text},
      {"reference.tolerance", Field::Text}};
  return all;
}

Field customField(const std::string &key) {
  std::string parent = key.substr(0, key.rfind('.') + 1);
  std::string own = key.substr(parent.size());
  if (parent.starts_with("signature.") && std::ranges::count(parent, '.') == 2)
    parent = "signature.*.";
  Strings siblings;
  for (const auto &[name, field] : fields()) {
    if (name == parent + own || name == parent + "*")
      return field;
    if (name.substr(0, name.rfind('.') + 1) == parent)
      siblings.push_back(name.substr(parent.size()));
  }
  throw InputError(unknownName("key", own, siblings), key);
}

static void checkType(const std::string &key, const Value &value) {
  Field field = customField(key);
  // Both are in the order of `Field`.
  std::array holds = {std::holds_alternative<std::string>(value),
                      std::holds_alternative<Strings>(value),
                      std::holds_alternative<int64_t>(value),
                      std::holds_alternative<Shape>(value),
                      false,
                      std::holds_alternative<std::string>(value) ||
                          std::holds_alternative<Strings>(value)};
  std::array names = {"text",           "a list of expressions",
                      "a whole number", "a list of whole numbers",
                      "a map",          "an expression, or a list of them"};
  if (!holds[size_t(field)])
    throw InputError(cat("'", key, "' must be ", names[size_t(field)]), key);
}

static void checkName(const std::string &name, const std::string &key) {
  auto isWordy = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
  if (name.empty() || std::isdigit(uint8_t(name[0])) ||
      !std::ranges::all_of(name, isWordy))
    throw InputError(cat("'", name,
                         "' cannot stand in an expression; use letters, "
                         "digits and _, with no digit first"),
                     key);
}

static void checkKnobs(const CustomSpec &spec) {
  size_t most = Point().size() - 1;
  if (spec.knobs.size() - spec.knobs.count("grf") > most)
    throw InputError(cat("more than ", most, " knobs; make some of them sizes"),
                     "knobs");
  double combinations = 1;
  for (auto [name, values] : spec.knobs) {
    std::string key = "knobs." + name;
    checkName(name, key);
    std::ranges::sort(values);
    if (values.empty() || values.front() < 0 || values.back() > kMaxSize ||
        std::ranges::adjacent_find(values) != values.end())
      throw InputError(
          cat("knob '", name, "' needs distinct values from 0 to ", kMaxSize),
          key);
    if (name == "grf" && values.front() < kFewestRegisters)
      throw InputError("'grf' is the register mode, such as 128 or 256", key);
    combinations *= double(values.size());
  }
  checkCombinations(combinations);
  for (const auto &[name, size] : spec.sizes) {
    checkName(name, "sizes." + name);
    if (name == "grf" || spec.knobs.contains(name))
      throw InputError(cat("'", name, "' is both a size and a knob"),
                       "sizes." + name);
  }
  for (const auto &[name, value] : spec.arguments)
    if (name == "grf" || spec.knobs.contains(name) || spec.sizes.contains(name))
      throw InputError(
          cat("'", name,
              "' is an argument, and also a size or a knob; a scalar that is "
              "named like a size needs no value here"),
          "arguments." + name);
}

static void checkReference(const CustomReference &reference) {
  int kinds = int(reference.isFunction()) + int(!reference.baseline.empty()) +
              int(!reference.output.empty()) + int(!reference.outputs.empty());
  if (kinds > 1 || (kinds == 0 && !reference.inputs.empty()))
    throw InputError(
        "'reference' needs exactly one of: {function: NAME} or {file: "
        "ref.mlir}; {inputs: {A: a.npy}, output: c.npy}; {config: {...}}",
        "reference");
}

static void checkSignature(const Problem &problem, const CustomSpec &spec) {
  size_t declared = 0;
  for (size_t i = 0; i < spec.signature.size(); ++i) {
    std::string entry = cat("signature.", i);
    checkName(spec.signature[i].name, entry);
    for (const char *key : {".name", ".role", ".dtype", ".shape", ".value"})
      declared += problem.keys.count(entry + key);
  }
  if (std::cmp_less(declared,
                    std::ranges::count_if(problem.keys,
                                          [](const auto &entry) {
                                            return entry.first.starts_with(
                                                "signature.");
                                          })) ||
      (spec.signature.empty() && isOpenClC(spec.file)))
    throw InputError(cat(spec.file,
                         " needs a 'signature' that lists its arguments, each "
                         "as {name, role, dtype, shape} or {name, role: "
                         "scalar, dtype, value}"),
                     "signature");
  if (spec.signature.empty())
    return;
  if (!spec.scheduleText.empty())
    throw InputError("a file with a 'signature' is no payload for a schedule",
                     "schedule");
  if (spec.reference.isFunction() && spec.reference.file.empty())
    throw InputError(cat("the function cannot stand in ", spec.file,
                         "; give its MLIR file, as in {file: ref.mlir}"),
                     "reference");
  if (spec.block.empty() && isOpenClC(spec.file))
    throw InputError(cat(spec.file, " needs a 'launch', as in {grid: "
                                    "['ceildiv(n, 64)'], block: [64]}"),
                     "launch");
}

static void complete(Problem &problem) {
  std::erase_if(problem.keys, [](const auto &entry) {
    return entry.second == Value(Strings()) && entry.first == "constraints";
  });
  for (const auto &[key, value] : problem.keys)
    checkType(key, value);
  CustomSpec spec(problem);
  if (spec.text.empty() || spec.text.size() > kMaxSourceBytes)
    throw InputError("a custom problem holds its source as 'text'; pass the "
                     "'problem' that xetune prints with --json");
  checkSignature(problem, spec);
  checkKnobs(spec);
  checkReference(spec.reference);
  if (std::max(spec.grid.size(), spec.block.size()) > 3)
    throw InputError("a launch has at most three dimensions", "launch");
}

static decltype(Family::bind) reader = nullptr;

void setCustomReader(decltype(Family::bind) bind) { reader = bind; }

static std::unique_ptr<Kernel> bind(const Problem &problem,
                                    const Target &target) {
  try {
    if (reader)
      return reader(problem, target);
  } catch (const InputError &) {
    // It may take the compiler itself to read the source.
    if (!target.compiler.isOnlyName())
      throw;
  }
  return std::make_unique<CustomKernel>(problem, target);
}

static void refuseToDraw(Problem &, std::mt19937_64 &) {
  throw InputError("a custom kernel has no random problems; list ragged "
                   "'sizes' in its run file, and tune with --strategy random");
}

Family customFamily() {
  return {.name = "custom",
          .keys = {{.name = "file", .kind = Key::Free, .required = true},
                   {.name = "entry", .kind = Key::Word},
                   {.name = "sizes", .kind = Key::SizeTable, .rangeRank = 1},
                   {.name = "hash", .kind = Key::Free, .required = true},
                   {.name = "arguments", .kind = Key::Free},
                   {.name = "signature", .kind = Key::Free},
                   {.name = "knobs", .kind = Key::Free},
                   {.name = "constraints", .kind = Key::Free},
                   {.name = "launch", .kind = Key::Free},
                   {.name = "operations", .kind = Key::Free},
                   {.name = "reference", .kind = Key::Free},
                   {.name = "schedule", .kind = Key::Free},
                   {.name = "text", .kind = Key::Free}},
          .complete = complete,
          .bind = bind,
          .drawShapes = refuseToDraw,
          .hasUsersRules = true};
}

} // namespace xetune
