// Pack and unpack, from the definition of linalg.pack and without the index
// maps that the kernels are written from.
#include "measure/reference/Inputs.h"
#include "measure/reference/Pointwise.h"
#include "space/Error.h"
#include "space/Text.h"

namespace xetune {
namespace {

struct Tiles {
  explicit Tiles(const ReferenceRequest &request);
  Shape shape, dims, sizes, order;
};

} // namespace

static std::vector<double> tileValues(const Problem &problem) {
  auto sizes = problem.get<Shape>("inner_tiles");
  return {sizes.begin(), sizes.end()};
}

void drawPackInputs(const InputRequest &request) {
  drawAnyBits(request, 1);
  if (request.problem.get<bool>("dynamic_tiles"))
    request.buffers[1].write(0, tileValues(request.problem));
}

Tiles::Tiles(const ReferenceRequest &request)
    : shape(request.problem.get<Shape>("shape")),
      dims(request.problem.get<Shape>("inner_dims_pos")),
      sizes(request.problem.get<Shape>("inner_tiles")),
      order(request.problem.get<Shape>("outer_dims_perm")) {
  while (order.size() < shape.size())
    order.push_back(std::ssize(order));
  if (!request.problem.get<bool>("dynamic_tiles"))
    return;
  std::vector<double> given(sizes.size());
  request.buffers[1].read(0, given);
  if (given != tileValues(request.problem))
    throw InputError(cat("'tiles' must hold the problem's inner_tiles, [",
                         join(sizes),
                         "], since they give the packed tensor its shape"));
}

ExpectedOutputs packReference(const ReferenceRequest &request) {
  Tiles tiles(request);
  size_t rank = tiles.shape.size();
  return moved(request, [&](const Shape &packed) {
    Shape plain(rank);
    for (size_t i = 0; i < rank; ++i)
      plain[tiles.order[i]] = packed[i];
    for (size_t i = 0; i < tiles.dims.size(); ++i) {
      int64_t &at = plain[tiles.dims[i]];
      at = at * tiles.sizes[i] + packed[rank + i];
      if (at >= tiles.shape[tiles.dims[i]])
        return 0.0;
    }
    return valueAt(request.buffers[0], plain);
  });
}

ExpectedOutputs unpackReference(const ReferenceRequest &request) {
  Tiles tiles(request);
  size_t rank = tiles.shape.size();
  return moved(request, [&](Shape outer) {
    Shape packed(rank + tiles.dims.size());
    for (size_t i = 0; i < tiles.dims.size(); ++i) {
      packed[rank + i] = outer[tiles.dims[i]] % tiles.sizes[i];
      outer[tiles.dims[i]] /= tiles.sizes[i];
    }
    for (size_t i = 0; i < rank; ++i)
      packed[i] = outer[tiles.order[i]];
    return valueAt(request.buffers[0], packed);
  });
}

} // namespace xetune
