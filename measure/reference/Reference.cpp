#include "measure/reference/Reference.h"

#include "measure/reference/Inputs.h"

namespace xetune {

ExpectedOutputs attentionReference(const ReferenceRequest &);
ExpectedOutputs concatReference(const ReferenceRequest &);
ExpectedOutputs convolutionReference(const ReferenceRequest &);
ExpectedOutputs customReference(const ReferenceRequest &);
ExpectedOutputs elementwiseReference(const ReferenceRequest &);
ExpectedOutputs gatherReference(const ReferenceRequest &);
ExpectedOutputs layernormReference(const ReferenceRequest &);
ExpectedOutputs matmulReference(const ReferenceRequest &);
ExpectedOutputs packReference(const ReferenceRequest &);
ExpectedOutputs quantizeReference(const ReferenceRequest &);
ExpectedOutputs rmsnormReference(const ReferenceRequest &);
ExpectedOutputs ropeReference(const ReferenceRequest &);
ExpectedOutputs scatterReference(const ReferenceRequest &);
ExpectedOutputs softmaxReference(const ReferenceRequest &);
ExpectedOutputs unpackReference(const ReferenceRequest &);

void drawAttentionInputs(const InputRequest &);
void drawConcatInputs(const InputRequest &);
void drawCustomInputs(const InputRequest &);
void drawElementwiseInputs(const InputRequest &);
void drawGatherInputs(const InputRequest &);
void drawMatmulInputs(const InputRequest &);
void drawPackInputs(const InputRequest &);
void drawQuantizeInputs(const InputRequest &);
void drawRopeInputs(const InputRequest &);
void drawRowInputs(const InputRequest &);
void drawScatterInputs(const InputRequest &);

namespace {
struct Verification {
  decltype(&reference) expect;
  /// Null if the usual inputs serve.
  decltype(&shapeInputs) draw = nullptr;
};
} // namespace

static const Verification &verificationOf(const Problem &problem) {
  static const std::map<std::string, Verification> all = {
      {"attention", {attentionReference, drawAttentionInputs}},
      {"concat", {concatReference, drawConcatInputs}},
      {"conv2d", {convolutionReference, drawMatmulInputs}},
      {"custom", {customReference, drawCustomInputs}},
      {"elementwise", {elementwiseReference, drawElementwiseInputs}},
      {"gather", {gatherReference, drawGatherInputs}},
      {"grouped_matmul", {matmulReference, drawMatmulInputs}},
      {"layernorm", {layernormReference, drawRowInputs}},
      {"matmul", {matmulReference, drawMatmulInputs}},
      {"pack", {packReference, drawPackInputs}},
      {"quantize", {quantizeReference, drawQuantizeInputs}},
      {"rmsnorm", {rmsnormReference, drawRowInputs}},
      {"rope", {ropeReference, drawRopeInputs}},
      {"scaled_matmul", {matmulReference, drawMatmulInputs}},
      {"scatter", {scatterReference, drawScatterInputs}},
      {"softmax", {softmaxReference, drawRowInputs}},
      {"unpack", {unpackReference, drawPackInputs}},
  };
  return all.at(problem.kernel);
}

ExpectedOutputs reference(const ReferenceRequest &request) {
  return verificationOf(request.problem).expect(request);
}

void shapeInputs(const InputRequest &request) {
  if (auto draw = verificationOf(request.problem).draw)
    draw(request);
}

} // namespace xetune
