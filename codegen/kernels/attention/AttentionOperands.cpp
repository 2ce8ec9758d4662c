#include "codegen/kernels/attention/AttentionOperands.h"

#include "codegen/kernels/Activations.h"
#include "codegen/kernels/matmul/UnpackFloat8.h"

namespace xetune {

using enum AttentionTiling::Knob;

/// The strides of Q, K, V or O.
static AttentionAxes<Index> stepsOf(KernelWriter &w, const Attention &attention,
                                    const Tensor &tensor) {
  Position steps;
  for (const Extent &stride : tensor.allStrides())
    steps.push_back(w.sizeOf(stride));
  return attention.axesOf(steps);
}

Index offsetOfHead(KernelWriter &w, const Attention &attention,
                   const Tensor &tensor, const Index &outer,
                   const Index &head) {
  AttentionAxes<Index> steps = stepsOf(w, attention, tensor);
  return outer * steps.outer + head * steps.head;
}

Tile cacheScale(KernelWriter &w, const Attention &attention, const char *name) {
  return loadScalar(w, named(attention.tensors, name), 0) *
         float8Factor(attention.kvType);
}

AttentionOperands::AttentionOperands(KernelWriter &w,
                                     const Attention &attention, const Point &p,
                                     const QueryTile &tile)
    : QueryTile(tile), w(w), attention(attention), isOnline(p[Online]),
      height(p[isOnline ? Wg0 : Sg0]),
      subgroups(AttentionTiling(attention, p).subgroups),
      span(isOnline && !attention.pageSize ? p[KTile] : keysPerDpas),
      length(w.sizeOf(attention.keys)), column(slice * attention.width) {
  if (attention.pageSize)
    length = let(
        "length",
        minimum(loadIndex(w, named(tensors, "seq_lens"), sequence), length));
  findKeys(p);
}

void AttentionOperands::findKeys(const Point &p) {
  // The key at so many places past a query's position, if that is one.
  auto keyAt = [&](const Index &query, int64_t places) {
    Index ahead = (attention.isDecode() ? 0 : query) + length +
                  std::max<int64_t>(places, 0);
    return minimum(excess(ahead, queryEnd + std::max<int64_t>(-places, 0)),
                   length);
  };
  int64_t spread = attention.isDecode() ? 0 : height - 1;
  end = endOfAll = endShared = length;
  if (attention.before) {
    first = keyAt(row, -*attention.before) / keysPerDpas * keysPerDpas;
    firstShared =
        keyAt(workgroupRow, -*attention.before) / keysPerDpas * keysPerDpas;
    firstOfAll = let("first_of_all", keyAt(row, spread - *attention.before));
  }
  if (attention.after) {
    end = keyAt(row, spread + *attention.after + 1);
    endShared = keyAt(workgroupRow, p[Wg0] + *attention.after);
    endOfAll = keyAt(row, *attention.after + 1);
  }
  if (p[ShareKv] && attention.isRagged)
    end = zeroUnless(narrow(row) < narrow(queryEnd), end);
  if (p[SplitKv] > 1) {
    int64_t unit = span * p[SplitKv];
    Index share = let("share", (end - first + (unit - 1)) / unit * span);
    first = first + split * share;
    end = endOfAll = minimum(end, first + share);
  }
  first = let("first", first);
  end = let("end", end);
  endOfAll = let("end_of_all", endOfAll);
}

Matrix AttentionOperands::headOf(const Tensor &tensor, const Index &outer,
                                 const Index &head) const {
  Extents shape = tensor.allExtents();
  // One product is less work than two.
  if (tensor.strides.empty() && shape.size() == 4 && !attention.tokensFirst)
    return matrixOf(w, tensor, outer * shape[1].value + head);
  return {.name = tensor.name,
          .address = w.address(tensor,
                               offsetOfHead(w, attention, tensor, outer, head)),
          .type = tensor.type,
          .shape = {w.sizeOf(attention.axesOf(shape).token), attention.headDim},
          .strides = {stepsOf(w, attention, tensor).token, 1}};
}

Matrix AttentionOperands::queriesOf(const std::string &name) const {
  const Tensor &tensor = named(tensors, name);
  if (!attention.isDecode()) {
    Matrix queries = headOf(tensor, sequence, matrix);
    queries.shape[0] = queryEnd;
    return queries;
  }
  int64_t group = attention.group();
  int64_t width = attention.headDim;
  Index start =
      tensor.strides.empty()
          ? (sequence * attention.kvHeads + matrix) * (group * width)
          : offsetOfHead(w, attention, tensor, sequence, matrix * group);
  return {.name = name,
          .address = w.address(tensor, start),
          .type = attention.dtype,
          .shape = {group, width},
          .strides = {stepsOf(w, attention, tensor).head, 1}};
}

AttentionOperands::Keys AttentionOperands::keysOf(const std::string &name,
                                                  const Index &key,
                                                  bool exactly) const {
  Index head =
      attention.isDecode() ? matrix : widen(narrow(matrix) / attention.group());
  Tensor cache = named(tensors, name);
  if (attention.isQuantized())
    cache.type = ElementType::I8;
  if (!attention.pageSize)
    return {.matrix = headOf(cache, sequence, head), .row = key};
  Tensor table = named(tensors, "block_table");
  Index pitch = w.sizeOf(table.allStrides()[0]);
  table.strides.clear();
  Index number = widen(narrow(key) / attention.pageSize);
  Index start = number * attention.pageSize;
  Index page = loadIndex(w, table, sequence * pitch + number);
  Keys keys{.matrix = headOf(cache, page, head), .row = key - start};
  if (exactly)
    keys.matrix.shape[0] = minimum(length - start, attention.pageSize);
  return keys;
}

Tile AttentionOperands::loadKeys(const Keys &keys, const Index &left,
                                 int64_t depth, int64_t count) const {
  Shape shape = {roundUp(depth, attention.loadDepth()), count};
  NamedLayout layout = shared(isOnline ? "dpas_b" : "load_k", shape,
                              {attention.loadDepth(), dpas.columns});
  return loadTransposed(w, keys.matrix, {.row = left, .column = keys.row},
                        shape,
                        isOnline && !attention.isQuantized()
                            ? layout
                            : packedColumns(layout, attention.kvType));
}

Tile AttentionOperands::loadValues(const Keys &keys, const Index &left,
                                   Shape shape, Shape message) const {
  for (Shape *each : {&shape, &message})
    each->front() = roundUp(each->front(), attention.loadDepth());
  return loadTile(
      w, keys.matrix, {.row = keys.row, .column = column + left}, shape,
      packedColumns(shared("load_v", shape, message), attention.kvType));
}

Tile AttentionOperands::toOperand(const Tile &stored, int64_t top,
                                  int64_t count, ElementType type) const {
  if (!attention.isQuantized())
    return sliceOf(stored, 0, top, count);
  Tile words = let("words", bitcast(transpose(stored), ElementType::I32));
  Tile halves =
      unpackFloat8(attention.kvType, sliceOf(words, 1, top / 4, count / 4));
  return transpose(type == ElementType::F16
                       ? halves
                       : roundQuickly(convert(halves, ElementType::F32), type,
                                      {.never = true}));
}

Tile AttentionOperands::toFloats(const Tile &stored) const {
  using enum ElementType;
  if (!attention.isQuantized())
    return convert(stored, F32);
  Tile bits = resize(stored, I32) << 8;
  if (attention.kvType == F8E4M3) {
    Tile size = bits & 0x7F00;
    bits = select(compare(IntegerTest::eq, size, 0x7F00), size,
                  (bits & 0x8000) | size >> 1);
  }
  return convert(bitcast(resize(bits, I16), F16), F32);
}

NamedLayout AttentionOperands::byQuery(std::string name, int64_t columns,
                                       const Shape &inst) const {
  return shared(std::move(name),
                {isOnline ? height / subgroups : height, columns}, inst);
}

NamedLayout AttentionOperands::shared(std::string name, const Shape &shape,
                                      const Shape &inst) const {
  Layout layout{.sgLayout = {subgroups, 1}, .sgData = shape, .instData = inst};
  return {isOnline ? layout : withinSubgroup(layout), std::move(name)};
}

KernelWriter::DpasLayouts AttentionOperands::operandsOf(int64_t depth,
                                                        int64_t columns) const {
  return {.a = byQuery("dpas_a", depth, {dpas.rows, dpas.depth}),
          .b = shared("dpas_b", {depth, columns}, {dpas.depth, dpas.columns}),
          .c = ofSums(columns)};
}

Tile AttentionOperands::maskAt(const Index &key, int64_t count) const {
  Matrix mask = matrixOf(w, named(tensors, "mask"));
  return convert(attention.isDecode()
                     ? gatherRow(mask, {.column = key}, count)
                     : loadTile(w, mask, {.row = row, .column = key},
                                {height, count}, ofSums(count)),
                 ElementType::F32);
}

Tile AttentionOperands::gatherRow(const Matrix &from, const Place &at,
                                  int64_t count) const {
  Shape shape = {1, count};
  return gatherTile(
      w, from, at,
      {.shape = shape, .layout = shared("one_row", shape, {1, kLanes})});
}

Condition AttentionOperands::sees(const Index &key, int64_t count) const {
  Shape scores = {height, std::max(count, kLanes)};
  Index keys = count == 1 ? key : key + w.coordinates(scores, 1);
  Condition exists = keys < length;
  if (!attention.after)
    return attention.before ? exists & (firstOfAll < keys + 1) : exists;
  // How far a key is ahead of the first query.
  Tile ahead =
      select(exists, toI32(w.b, keys - (row + length - queryEnd)), INT32_MAX);
  Index queries = narrow(w.coordinates(scores, 0));
  Condition seen =
      compare(IntegerTest::sle, ahead, toI32(w.b, queries + *attention.after));
  if (!attention.before)
    return seen;
  return seen & compare(IntegerTest::sge, ahead,
                        toI32(w.b, queries - *attention.before));
}

} // namespace xetune
