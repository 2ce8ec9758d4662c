#include "codegen/kernels/attention/AttentionOperands.h"

#include "codegen/kernels/Lanes.h"

namespace xetune {

using enum AttentionTiling::Knob;

AttentionOperands::AttentionOperands(KernelWriter &w,
                                     const Attention &attention, const Point &p)
    : w(w), attention(attention), sequence(w.workgroupId(2)),
      matrix(w.workgroupId(1)), length(w.sizeOf(attention.keys)),
      tensors(attention.tensors()) {
  Index tiles = w.sizeOf(ceilDiv(attention.rows(), p[Wg0]));
  Position id = delinearize(w.workgroupId(0), {p[SplitKv], tiles});
  split = w.let("split", id[0]);
  // The last queries come first, since under a causal mask they take longest.
  Index top = w.let("wg_row", (tiles - 1 - id[1]) * p[Wg0]);
  row =
      w.let("sg_row",
            top + w.subgroupOffsets({p[Wg0], attention.depth},
                                    attentionLayouts(attention, p).at("O"))[0]);
  if (attention.pageSize)
    length =
        w.let("length",
              minimum(lanes::loadIndex(w, named(tensors, "seq_lens"), sequence),
                      length));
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
  int64_t spread = attention.isDecode() ? 0 : p[Sg0] - 1;
  end = endOfAll = length;
  if (attention.before) {
    first = keyAt(-*attention.before) / keysPerDpas * keysPerDpas;
    firstOfAll = w.let("first_of_all", keyAt(spread - *attention.before));
  }
  if (attention.after) {
    end = keyAt(spread + *attention.after + 1);
    endOfAll = keyAt(*attention.after + 1);
  }
  if (p[SplitKv] > 1) {
    int64_t unit = keysPerDpas * p[SplitKv];
    Index share =
        w.let("share", (end - first + (unit - 1)) / unit * keysPerDpas);
    first = first + split * share;
    end = endOfAll = minimum(end, first + share);
  }
  first = w.let("first", first);
  end = w.let("end", end);
  endOfAll = w.let("end_of_all", endOfAll);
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
  Index page = lanes::loadIndex(
      w, table, sequence * w.sizeOf(table.allExtents()[1]) + number);
  Keys keys{.matrix = headOf(named(tensors, name), page, head),
            .row = key - start};
  if (exactly)
    keys.matrix.shape[0] = minimum(length - start, attention.pageSize);
  return keys;
}

Tile AttentionOperands::maskAt(int64_t query, const Index &key) const {
  Matrix mask = matrixOf(w, named(tensors, "mask"));
  Shape shape = {dpas.rows};
  return w.convert(
      attention.isDecode()
          ? loadRepeatedRow(w, mask, key, shape, {})
          : loadTile(w, mask, {.row = row + query, .column = key}, shape, {}),
      ElementType::F32);
}

Condition AttentionOperands::sees(int64_t query, const Index &key) const {
  Condition exists = key < length;
  if (!attention.after)
    return attention.before ? exists & (firstOfAll < key + 1) : exists;
  // How far the key is ahead of the subgroup's first query.
  Tile ahead =
      lanes::toI32(w, key - (row + length - w.sizeOf(attention.queries)));
  ahead = w.select(exists, ahead, w.splatLike(INT32_MAX, ahead));
  auto compare = [&](const char *comparison, int64_t bound) {
    Shape bounds(dpas.rows);
    std::iota(bounds.begin(), bounds.end(), query + bound);
    return w.compare(comparison, ahead, lanes::integers(w, bounds));
  };
  Condition seen = compare("arith.cmpi sle", *attention.after);
  return attention.before ? seen & compare("arith.cmpi sge", -*attention.before)
                          : seen;
}

} // namespace xetune
