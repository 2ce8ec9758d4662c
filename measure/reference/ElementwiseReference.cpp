#include "measure/reference/Activations.h"
#include "measure/reference/Pointwise.h"

namespace xetune {

Expected elementwiseReference(const ReferenceRequest &request) {
  // The GPU may flush a subnormal f32. OpenCL allows exp and division a few ulp
  // each, and erf is a polynomial of about that accuracy.
  constexpr double kFlushed = 0x1p-126, kFewUlp = 0x1p-19;
  auto op = request.problem.get<std::string>("op");
  const Buffer &first = request.buffers[0];
  if (op == "add" || op == "mul")
    return pointwise(request, [&, adds = op == "add"](const Shape &at) {
      double x = valueAt(first, at);
      double z = valueAt(request.buffers[1], at);
      return Element{adds ? x + z : x * z, kFlushed};
    });
  double (*function)(double) = op == "gelu" ? gelu : silu;
  double slack = kFewUlp;
  if (op == "relu") {
    function = relu;
    slack = 0;
  }
  return pointwise(request, [&](const Shape &at) {
    double x = valueAt(first, at);
    return Element{function(x), kFlushed + slack * std::abs(x)};
  });
}

} // namespace xetune
