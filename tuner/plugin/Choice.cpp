#include "tuner/plugin/Choice.h"

#include "db/encoding/TargetFile.h"
#include "space/Error.h"
#include "space/Explain.h"
#include "space/Family.h"
#include "space/Ranges.h"
#include "space/Text.h"

using namespace mlir;

namespace xetune {

bool hasChoice(Operation *op) {
  return op->hasAttr(kConfigAttribute) || op->hasAttr(kDispatchAttribute);
}

static DictionaryAttr attributeOf(Builder &builder, const Config &config) {
  NamedAttrList knobs;
  for (const auto &[knob, value] : config)
    knobs.append(knob, builder.getI64IntegerAttr(value));
  return knobs.getDictionary(builder.getContext());
}

static void attachTable(Operation *op, const Problem &problem,
                        const DispatchTable &table) {
  Builder builder(op->getContext());
  NamedAttrList ranges;
  for (const auto &[name, range] : problem.ranges)
    ranges.append(name, builder.getStringAttr(toString(range)));
  SmallVector<Attribute> entries;
  for (const auto &[from, to, config] : table)
    entries.push_back(builder.getDictionaryAttr(
        {builder.getNamedAttr("from", builder.getI64IntegerAttr(from)),
         builder.getNamedAttr("to", builder.getI64IntegerAttr(to)),
         builder.getNamedAttr("config", attributeOf(builder, config))}));
  op->removeDiscardableAttr(kConfigAttribute);
  op->setDiscardableAttr(kRangesAttribute,
                         ranges.getDictionary(op->getContext()));
  op->setDiscardableAttr(kDispatchAttribute, builder.getArrayAttr(entries));
}

void attachChoice(Operation *op, const Kernel &kernel,
                  const DispatchTable &table, const std::string &target) {
  Builder builder(op->getContext());
  if (kernel.problem.isRange())
    attachTable(op, kernel.problem, table);
  else
    op->setDiscardableAttr(kConfigAttribute,
                           attributeOf(builder, table.front().config));
  op->setDiscardableAttr(kTargetAttribute,
                         builder.getStringAttr(isTargetFile(target)
                                                   ? target
                                                   : kernel.target.name));
}

void attachCompiler(Operation *op, const std::string &name) {
  op->setDiscardableAttr(kCompilerAttribute,
                         StringAttr::get(op->getContext(), name));
}

void checkCompiler(Operation *op, const std::string &name) {
  auto own = op->getAttrOfType<StringAttr>(kCompilerAttribute);
  if (own && own != name)
    throw InputError(cat(
        "the config is for the compiler '", own.str(), "', and not for '", name,
        "'; give xetune-apply and xetune-lower the same one, as in "
        "compiler='{mlir_opt: PATH, name: NAME}'"));
}

Problem attachedProblem(const Match &match) {
  Problem problem = match.problem;
  auto given = match.anchor->getAttrOfType<DictionaryAttr>(kRangesAttribute);
  for (auto &[name, range] : problem.ranges) {
    auto text = given ? given.getAs<StringAttr>(name) : nullptr;
    auto ends = text ? parseRange(text.strref(), name) : std::nullopt;
    if (!ends || ends->first == ends->second)
      throw InputError(
          cat("it has dynamic sizes, and so needs their range, as in "
              "xetune.ranges = {",
              name, " = \"1..8192\"}"));
    std::tie(range.low, range.high) = *ends;
  }
  return canonical(problem);
}

static Config configOf(Attribute attribute, const Kernel &kernel) {
  auto knobs = dyn_cast_if_present<DictionaryAttr>(attribute);
  if (!knobs)
    throw InputError("xetune.config must be a dictionary, as in {wg_m = 256}");
  Config config;
  for (NamedAttribute knob : knobs) {
    auto integer = dyn_cast<IntegerAttr>(knob.getValue());
    std::optional<int64_t> value =
        integer ? integer.getValue().trySExtValue() : std::nullopt;
    if (!value)
      throw InputError(cat("'", knob.getName().str(),
                           "' in xetune.config must be an integer"));
    config[knob.getName().str()] = *value;
  }

  auto [point, reasons] = explain(kernel, config);
  if (reasons.empty())
    return kernel.toConfig(point);
  Strings messages;
  for (const Violation &reason : reasons)
    messages.push_back(reason.message);
  throw InputError(
      cat("xetune.config is illegal for ", describe(kernel.problem), ": ",
          join(messages, "; "), ". The nearest legal config is ",
          describe(kernel.toConfig(nearestLegal(kernel, point).value()))));
}

DispatchTable attachedTable(Operation *op, const Kernel &kernel) {
  const Problem &problem = kernel.problem;
  Range range =
      problem.isRange() ? problem.ranges.at(dispatchSize(problem)) : Range{};
  if (op->hasAttr(kConfigAttribute))
    return {{.from = range.low,
             .to = range.high,
             .config = configOf(op->getAttr(kConfigAttribute), kernel)}};
  DispatchTable table;
  int64_t next = range.low;
  auto refusal = [&] {
    return InputError(
        cat("xetune.dispatch must be a list of {from, to, config} that covers ",
            toString(range), " in order"));
  };
  auto entries = op->getAttrOfType<ArrayAttr>(kDispatchAttribute);
  for (Attribute each : entries ? entries.getValue() : ArrayRef<Attribute>()) {
    auto entry = dyn_cast<DictionaryAttr>(each);
    auto end = [&](StringRef key) {
      auto number = entry ? entry.getAs<IntegerAttr>(key) : nullptr;
      return number ? number.getValue().trySExtValue().value_or(-1) : -1;
    };
    if (end("from") != next || end("to") < next || end("to") > range.high)
      throw refusal();
    table.push_back({.from = next,
                     .to = end("to"),
                     .config = configOf(entry.get("config"), kernel)});
    next = end("to") + 1;
  }
  if (next != range.high + 1)
    throw refusal();
  return table;
}

void remarkOn(Operation *op, const std::string &text) {
  emitRemark(op->getLoc(), "xetune: " + text);
}

void errorOn(Operation *op, const std::string &text) {
  emitError(op->getLoc(), "xetune: " + text);
}

void remarkOnRefusal(const Match &match) {
  remarkOn(match.anchor, "left alone: " + match.refusal);
}

} // namespace xetune
