#include "tuner/plugin/Choice.h"

#include "db/encoding/TargetFile.h"
#include "space/Error.h"
#include "space/Explain.h"
#include "space/Text.h"

using namespace mlir;

namespace xetune {

void attachChoice(Operation *op, const Kernel &kernel, const Point &point,
                  const std::string &target) {
  Builder builder(op->getContext());
  NamedAttrList knobs;
  for (const auto &[knob, value] : kernel.toConfig(point))
    knobs.append(knob, builder.getI64IntegerAttr(value));
  op->setDiscardableAttr(kConfigAttribute,
                         knobs.getDictionary(op->getContext()));
  op->setDiscardableAttr(kTargetAttribute,
                         builder.getStringAttr(isTargetFile(target)
                                                   ? target
                                                   : kernel.target.name));
  if (!kernel.target.compiler.isBuiltIn())
    op->setDiscardableAttr(kCompilerAttribute,
                           builder.getStringAttr(kernel.target.compiler.name));
}

Point attachedConfig(Operation *op, const Kernel &kernel) {
  auto knobs = op->getAttrOfType<DictionaryAttr>(kConfigAttribute);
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
    return point;
  Strings messages;
  for (const Violation &reason : reasons)
    messages.push_back(reason.message);
  throw InputError(
      cat("xetune.config is illegal for ", describe(kernel.problem), ": ",
          join(messages, "; "), ". The nearest legal config is ",
          describe(kernel.toConfig(nearestLegal(kernel, point).value()))));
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
