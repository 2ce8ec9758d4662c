#include "space/Epilogue.h"

#include "space/Error.h"
#include "space/Text.h"

namespace xetune {

using enum Epilogue;

Key epilogueKey() {
  return {
      .name = "epilogue",
      .kind = Key::WordList,
      .implied = Strings{},
      // In the order of `Epilogue`.
      .choices = {"bias", "add", "relu", "gelu", "silu", "mul", "gelu_tanh"}};
}

std::vector<Epilogue> epilogueOf(const Problem &problem) {
  constexpr size_t kMaxSteps = 8;
  static const Strings names = epilogueKey().choices;
  std::vector<Epilogue> steps;
  for (const std::string &step : problem.get<Strings>("epilogue"))
    steps.push_back(Epilogue(std::ranges::find(names, step) - names.begin()));
  if (steps.size() > kMaxSteps)
    throw InputError(cat("an epilogue has at most ", kMaxSteps, " steps"),
                     "epilogue");
  return steps;
}

const char *operandOf(Epilogue step) {
  return step == Bias  ? "bias"
         : step == Add ? "D"
         : step == Mul ? "E"
                       : nullptr;
}

std::vector<Tensor> epilogueTensors(const std::vector<Epilogue> &steps,
                                    const Extents &bias, const Tensor &output) {
  std::vector<Tensor> all;
  for (Epilogue step : {Bias, Add, Mul})
    if (std::ranges::count(steps, step))
      all.push_back(Tensor::of(operandOf(step), output.type,
                               step == Bias ? bias : output.allExtents()));
  return all;
}

double epilogueInstructions(const std::vector<Epilogue> &steps) {
  double count = 0;
  for (Epilogue step : steps)
    count += step == Gelu ? 30 : step == GeluTanh ? 12 : step == Silu ? 8 : 1;
  return count;
}

double epilogueReads(const std::vector<Epilogue> &steps) {
  return double(std::ranges::count(steps, Add) > 0) +
         double(std::ranges::count(steps, Mul) > 0);
}

} // namespace xetune
