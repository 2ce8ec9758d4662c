#include "measure/reference/Activations.h"
#include "measure/reference/Inputs.h"
#include "measure/reference/Pointwise.h"

namespace xetune {

void drawElementwiseInputs(const InputRequest &request) {
  if (request.fill != Buffer::Fill::Wide)
    return;
  for (size_t i = 0; i + 1 < request.buffers.size(); ++i) {
    ElementType type = request.buffers[i].tensor().type;
    request.buffers[i].draw(request.seed + i, [type](int64_t, RandomStream &r) {
      return r.oneIn(16) ? r.special() : r.wide(type);
    });
  }
}

ExpectedOutputs elementwiseReference(const ReferenceRequest &request) {
  // The GPU may flush a subnormal f32.
  constexpr double kFlushed = 0x1p-126;
  auto op = request.problem.get<std::string>("op");
  const Buffer &first = request.buffers[0];
  if (request.buffers.size() == 3)
    return pointwise(request,
                     [&, axes = request.problem.get<Shape>("broadcast")](
                         Shape at) -> ExpectedElement {
                       double x = valueAt(first, at);
                       for (int64_t axis : axes)
                         at[axis] = 0;
                       double z = valueAt(request.buffers[1], at);
                       if (op != "silu_mul")
                         return {.value = op == "add" ? x + z : x * z,
                                 .tolerance = kFlushed};
                       // Far below zero, the gate may or may not be flushed to
                       // 0.
                       if (x < -80 && std::isinf(z))
                         return {.tolerance = kUnspecified};
                       return {.value = silu(x) * z,
                               .tolerance =
                                   kFlushed + (kFlushed + 1.5 * siluError(x)) *
                                                  std::abs(z)};
                     });
  double (*function)(double) = op == "gelu" ? gelu : silu;
  double (*error)(double) = op == "gelu" ? geluError : siluError;
  if (op == "relu") {
    function = relu;
    error = [](double) { return 0.0; };
  }
  return pointwise(request, [&](const Shape &at) {
    double x = valueAt(first, at);
    return ExpectedElement{.value = function(x),
                           .tolerance = kFlushed + error(x)};
  });
}

} // namespace xetune
