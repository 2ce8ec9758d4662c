#include "codegen/kernels/attention/AttentionOperands.h"

namespace xetune {

using enum AttentionTiling::Knob;

AttentionOperands::AttentionOperands(KernelWriter &w,
                                     const Attention &attention, const Point &p)
    : w(w), attention(attention), isOnline(p[Online]),
      height(p[isOnline ? Wg0 : Sg0]),
      subgroups(AttentionTiling(attention, p).subgroups),
      span(isOnline && !attention.pageSize ? p[KTile] : keysPerDpas),
      sequence(w.workgroupId(2)), matrix(w.workgroupId(1)),
      length(w.sizeOf(attention.keys)), tensors(attention.tensors()) {
  Index tiles = w.sizeOf(ceilDiv(attention.rows(), p[Wg0]));
  Position id = delinearize(w.workgroupId(0), {p[SplitKv], tiles});
  split = let("split", id[0]);
  // The last queries come first, since under a causal mask they take longest.
  row = let("wg_row", (tiles - 1 - id[1]) * p[Wg0]);
  if (!isOnline)
    row =
        let("sg_row",
            row + w.subgroupOffsets({p[Wg0], attention.depth},
                                    attentionLayouts(attention, p).at("O"))[0]);
  if (attention.pageSize)
    length = let(
        "length",
        minimum(loadIndex(w, named(tensors, "seq_lens"), sequence), length));
  findKeys(p);
}

void AttentionOperands::findKeys(const Point &p) {
  // The key at so many places past the first query's position, if that is one.
  auto keyAt = [&](int64_t places) {
    Index ahead = (attention.isDecode() ? 0 : row) + length +
                  std::max<int64_t>(places, 0);
    return minimum(excess(ahead, w.sizeOf(attention.queries) +
                                     std::max<int64_t>(-places, 0)),
                   length);
  };
  int64_t spread = attention.isDecode() ? 0 : height - 1;
  end = endOfAll = length;
  if (attention.before) {
    first = keyAt(-*attention.before) / keysPerDpas * keysPerDpas;
    firstOfAll = let("first_of_all", keyAt(spread - *attention.before));
  }
  if (attention.after) {
    end = keyAt(spread + *attention.after + 1);
    endOfAll = keyAt(*attention.after + 1);
  }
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
  int64_t width = attention.headDim;
  if (!attention.tokensFirst)
    return matrixOf(w, tensor, outer * shape[1].value + head);
  Index tokens = w.sizeOf(shape[1]);
  int64_t pitch = shape[2].value * width;
  return {.name = tensor.name,
          .address = w.address(tensor, outer * (tokens * pitch) + head * width),
          .type = tensor.type,
          .shape = {tokens, width},
          .strides = {pitch, 1}};
}

Matrix AttentionOperands::queriesOf(const std::string &name) const {
  if (!attention.isDecode())
    return headOf(named(tensors, name), sequence, matrix);
  int64_t width = attention.headDim;
  return {.name = name,
          .address = w.address(named(tensors, name),
                               (sequence * attention.kvHeads + matrix) *
                                   (attention.group() * width)),
          .type = attention.dtype,
          .shape = {attention.group(), width},
          .strides = {width, 1}};
}

AttentionOperands::Keys AttentionOperands::keysOf(const std::string &name,
                                                  const Index &key,
                                                  bool exactly) const {
  Index head =
      attention.isDecode() ? matrix : widen(narrow(matrix) / attention.group());
  if (!attention.pageSize)
    return {.matrix = headOf(named(tensors, name), sequence, head), .row = key};
  const Tensor &table = named(tensors, "block_table");
  Index number = widen(narrow(key) / attention.pageSize);
  Index start = number * attention.pageSize;
  Index page =
      loadIndex(w, table, sequence * w.sizeOf(table.allExtents()[1]) + number);
  Keys keys{.matrix = headOf(named(tensors, name), page, head),
            .row = key - start};
  if (exactly)
    keys.matrix.shape[0] = minimum(length - start, attention.pageSize);
  return keys;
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
  Tile ahead = select(
      exists, toI32(w.b, keys - (row + length - w.sizeOf(attention.queries))),
      INT32_MAX);
  Index queries = narrow(w.coordinates(scores, 0));
  Condition seen =
      compare(IntegerTest::sle, ahead, toI32(w.b, queries + *attention.after));
  if (!attention.before)
    return seen;
  return seen & compare(IntegerTest::sge, ahead,
                        toI32(w.b, queries - *attention.before));
}

} // namespace xetune
