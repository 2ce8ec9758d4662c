// xetune-apply: attaches the best known config to each op that has a kernel.
#include "db/encoding/Json.h"
#include "db/encoding/TargetFile.h"
#include "db/lookup/Lookup.h"
#include "space/Family.h"
#include "space/Text.h"
#include "tuner/input/CompilerKey.h"
#include "tuner/plugin/Choice.h"
#include "xetune/Passes.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace xetune {

#define GEN_PASS_DEF_APPLYPASS
#include "xetune/Passes.h.inc"

namespace {

class ApplyPass : public impl::ApplyPassBase<ApplyPass> {
public:
  using Base::Base;

protected:
  void runOnOperation() override;

private:
  void findRanges(Match &match, const Lookup &lookup, const Target &gpu,
                  const Query &query);
  void apply(const Match &match, const Kernel &kernel, const Strings &absent,
             function_ref<const Answer &()> lookUp);
};

} // namespace

static std::string provenance(const Answer &answer, const Target &target) {
  std::string text = toString(answer.source) + " config";
  if (answer.trial && answer.timeUs && answer.trial->series.problem.isRange())
    text += cat("s (", answer.trial->series.device.name, ")");
  else if (answer.trial && answer.timeUs)
    text += llvm::formatv(" ({0:F2} us on {1})", *answer.timeUs,
                          answer.trial->series.device.name);
  else if (answer.trial)
    text += cat(" (adapted from ", describeNeighbour(answer, target), ")");
  else
    text += " (the cost model's first choice)";
  return text;
}

static std::string noteAbsent(const Strings &absent) {
  return absent.empty() ? ""
                        : cat(" (there is no database ", join(absent), ")");
}

static std::string caveats(const Answer &answer) {
  return cat(answer.stale ? "; stale: tuned with other tool versions" : "",
             answer.skippedIllegal
                 ? "; a stored config was skipped, as it is illegal today"
                 : "");
}

void ApplyPass::apply(const Match &match, const Kernel &kernel,
                      const Strings &absent,
                      function_ref<const Answer &()> lookUp) {
  Operation *op = match.anchor;
  std::string problem = describe(match.problem);
  const std::string &name = kernel.target.compiler.name;
  if (hasChoice(op)) {
    if (name != kBuiltInCompiler && !op->hasAttr(kCompilerAttribute))
      attachCompiler(op, name);
    attachChoice(op, kernel, attachedTable(op, kernel), target);
    remarkOn(op, "attached config for " + problem);
    return;
  }
  const Answer &answer = lookUp();
  if (strict &&
      (answer.source == Answer::Nearest || answer.source == Answer::Default))
    throw InputError(cat(problem, " is not tuned for ", kernel.target.name,
                         noteAbsent(absent), caveats(answer),
                         "; run `xetune extract` and `xetune tune`, or drop "
                         "strict=true"));
  if (answer.trial || name != kBuiltInCompiler)
    attachCompiler(op, name);
  attachChoice(op, kernel, answer.dispatch, target);
  remarkOn(op, cat(provenance(answer, kernel.target), noteAbsent(absent),
                   " for ", problem, caveats(answer)));
}

/// Takes the ranges on the op, else those of the option, else the tuned ones.
void ApplyPass::findRanges(Match &match, const Lookup &lookup,
                           const Target &gpu, const Query &query) {
  if (match.anchor->hasAttr(kRangesAttribute))
    match.problem = attachedProblem(match);
  else if (!dynamic.empty())
    match.problem = spanning(match.problem, dynamic);
  else if (std::optional<Problem> tuned =
               lookup.tunedRange(match.problem, gpu, query))
    match.problem = *tuned;
  else
    match.refusal =
        "it has dynamic sizes, and no range of them was tuned; run `xetune "
        "extract --dynamic 1..8192` and `xetune tune`, or give dynamic=1..8192";
}

void ApplyPass::runOnOperation() {
  // MLIR is built without exceptions, so none may leave the pass.
  auto guarded = [&](Operation *blamed, function_ref<void()> work) {
    try {
      work();
    } catch (const std::exception &error) {
      errorOn(blamed, error.what());
      signalPassFailure();
    }
  };
  guarded(getOperation(), [&] {
    Target gpu =
        loadTarget(target).with(compilerNamed(parseCompiler(compiler).name));
    Query query{queriedDevice(device), parseCacheMode(cache)};
    Lookup lookup(databases.empty()
                      ? Strings{"xetune.db"}
                      : Strings(databases.begin(), databases.end()));
    // A model repeats its layers, and a miss takes milliseconds.
    std::map<Problem, Answer> answers;
    for (Match &match : matchKernels(getOperation())) {
      if (match.problem.isRange())
        guarded(match.anchor, [&] { findRanges(match, lookup, gpu, query); });
      if (!match.refusal.empty()) {
        remarkOnRefusal(match);
        continue;
      }
      guarded(match.anchor, [&] {
        std::unique_ptr<Kernel> kernel = bindKernel(match.problem, gpu);
        apply(match, *kernel, lookup.absent(), [&]() -> const Answer & {
          if (!answers.contains(match.problem))
            answers.emplace(match.problem, lookup.find(*kernel, query));
          return answers.at(match.problem);
        });
      });
    }
  });
}

} // namespace xetune
