#include "codegen/KernelWriter.h"

#include "space/Error.h"
#include "space/Text.h"

#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <cmath>

namespace xetune {

std::string memrefType(const Tensor &tensor) {
  return cat("memref<", join(tensor.shape, "x"), "x", toString(tensor.type),
             ">");
}

KernelWriter::KernelWriter(std::string name, std::vector<Tensor> tensors,
                           Dim3 grid, int64_t subgroups, Level level)
    : launch{std::move(name), grid, {subgroups * kLanes, 1, 1}},
      arguments(std::move(tensors)), level(level) {
  for (const Tensor &tensor : arguments)
    launch.arguments.push_back(tensor.name);
}

void KernelWriter::line(const std::string &text) {
  body += cat(std::string(2 * depth, ' '), text, "\n");
}

std::string KernelWriter::freshName() { return cat("%", nextValue++); }

std::string KernelWriter::define(const std::string &operation) {
  std::string name = freshName();
  line(cat(name, " = ", operation));
  return name;
}

void KernelWriter::region(const std::string &opening,
                          const std::function<void()> &writeBody,
                          const std::string &closing) {
  line(opening + " {");
  ++depth;
  writeBody();
  --depth;
  line(closing.empty() ? "}" : "} " + closing);
}

void KernelWriter::declare(const std::string &operation) {
  declarations += cat("  ", operation, "\n");
}

std::string KernelWriter::valueOf(const Index &index) {
  if (!index.name.empty())
    return index.name;
  return define(cat("arith.constant ", index.constant, " : index"));
}

Index KernelWriter::workgroupId(int axis) {
  if (launch.grid[axis] == 1)
    return 0;
  return Index(define(cat("gpu.block_id ", std::string(1, "xyz"[axis]))));
}

static bool is(const Index &index, int64_t constant) {
  return index.name.empty() && index.constant == constant;
}

Index KernelWriter::arith(std::string_view op, const Index &a, const Index &b) {
  std::string left = valueOf(a);
  return Index(
      define(cat("arith.", op, " ", left, ", ", valueOf(b), " : index")));
}

Index KernelWriter::add(const Index &a, const Index &b) {
  if (a.name.empty() && b.name.empty())
    return a.constant + b.constant;
  if (is(a, 0) || is(b, 0))
    return is(a, 0) ? b : a;
  return arith("addi", a, b);
}

Index KernelWriter::mul(const Index &a, const Index &b) {
  if (a.name.empty() && b.name.empty())
    return a.constant * b.constant;
  return arith("muli", a, b);
}

std::string KernelWriter::compare(std::string_view predicate, const Index &a,
                                  const Index &b) {
  return arith(cat("cmpi ", predicate, ","), a, b).name;
}

static std::string addressOf(KernelWriter &w, const Tensor &tensor,
                             const Index &index, int64_t strideBytes) {
  Index start(
      w.define(cat("memref.extract_aligned_pointer_as_index %", tensor.name,
                   " : ", memrefType(tensor), " -> index")));
  start = w.add(start, w.mul(index, strideBytes));
  return w.define(cat("arith.index_cast ", start.name, " : index to i64"));
}

std::string KernelWriter::address(const Tensor &tensor, const Index &elements) {
  return addressOf(*this, tensor, elements, byteSize(tensor.type));
}

// The descriptor starts from an address, since MLIR 22 cannot take a matrix out
// of a memref of higher rank.
Matrix KernelWriter::matrix(const Tensor &tensor, const Index &index) {
  size_t rank = tensor.shape.size();
  Shape shape = {rank > 1 ? tensor.shape[rank - 2] : 1, tensor.shape.back()};
  return {
      addressOf(*this, tensor, index, product(shape) * byteSize(tensor.type)),
      tensor.type,
      shape,
      {shape[1], 1}};
}

std::string KernelWriter::alias(const Layout &layout) {
  std::string text = toString(
      level == Level::Workgroup ? layout : Layout{.instData = layout.instData});
  auto index = std::ranges::find(layouts, text) - layouts.begin();
  if (index == std::ssize(layouts))
    layouts.push_back(text);
  return cat("#", launch.kernel, "_layout", index);
}

std::string KernelWriter::mention(std::string_view prefix,
                                  const Layout &layout) {
  return level == Level::Lane ? "" : cat(prefix, alias(layout));
}

std::string KernelWriter::resultLayout(const Layout &layout) {
  if (level == Level::Lane)
    return "";
  return cat("{layout_result_0 = ", alias(layout), "}");
}

std::string KernelWriter::elements(ElementType type, const Shape &shape,
                                   const Layout &layout) const {
  bool whole = level == Level::Workgroup || layout.sgData.empty();
  return cat(join(whole ? shape : layout.sgData, "x"), "x", toString(type));
}

std::string KernelWriter::vectorType(const Tile &tile) const {
  if (tile.shape.empty())
    return toString(tile.type);
  return cat("vector<", elements(tile.type, tile.shape, tile.layout), ">");
}

std::string KernelWriter::descriptor(const Matrix &matrix,
                                     const std::string &type) {
  return define(cat("xegpu.create_nd_tdesc ", matrix.address, ", shape: [",
                    join(matrix.shape), "], strides: [", join(matrix.strides),
                    "] : i64 -> ", type));
}

std::pair<std::string, std::string>
KernelWriter::describe(const Matrix &matrix, const Shape &shape,
                       const Layout &layout) {
  std::string type =
      cat("!xegpu.tensor_desc<", elements(matrix.type, shape, layout),
          mention(", ", layout), ">");
  return {descriptor(matrix, type), type};
}

std::array<Index, 2> KernelWriter::subgroupStart(const Shape &shape,
                                                 const Layout &layout,
                                                 const Index &row,
                                                 const Index &column) {
  // MLIR checks this for a tile that it spreads itself.
  if (auto reason = whyNotDistributable(shape, layout))
    throw CandidateError(Status::CompileError, *reason);
  std::array<Index, 2> start = {row, column};
  Index id(define("gpu.subgroup_id : index"));
  Shape strides = subgroupStrides(layout);
  for (size_t dim = 0; dim < start.size(); ++dim) {
    Index position =
        arith("remui", arith("divui", id, strides[dim]), layout.sgLayout[dim]);
    if (layout.sgData[dim] < shape[dim])
      start[dim] = add(start[dim], mul(position, layout.sgData[dim]));
  }
  return start;
}

Words KernelWriter::offsets(const Shape &shape, const Layout &layout,
                            const Index &row, const Index &column) {
  std::array<Index, 2> start = {row, column};
  std::vector<Shape> rounds = {{0, 0}};
  if (level != Level::Workgroup) {
    start = subgroupStart(shape, layout, row, column);
    rounds = subgroupTiles(shape, layout, 0);
  }
  Words all;
  for (const Shape &round : rounds) {
    std::string first = valueOf(add(start[0], round[0]));
    all.push_back(cat("[", first, ", ", valueOf(add(start[1], round[1])), "]"));
  }
  return all;
}

Tile KernelWriter::load(const Matrix &from, const Shape &shape,
                        const Layout &layout, const Index &row,
                        const Index &column) {
  Tile tile{"", from.type, shape, layout};
  auto [descriptor, type] = describe(from, shape, layout);
  std::string at = offsets(shape, layout, row, column).front();
  tile.name = define(cat("xegpu.load_nd ", descriptor, at, " <{", kCached,
                         ", layout = ", alias(layout), "}> : ", type, " -> ",
                         vectorType(tile)));
  return tile;
}

void checkNotReplicated(const Shape &shape, const Layout &layout) {
  for (size_t dim = 0; dim < shape.size(); ++dim)
    if (layout.sgLayout[dim] * layout.sgData[dim] > shape[dim])
      throw CandidateError(
          Status::CompileError,
          "a store through a replicated layout is a data race");
}

void KernelWriter::store(const Tile &tile, const Matrix &to, const Index &row,
                         const Index &column) {
  checkNotReplicated(tile.shape, tile.layout);
  auto [descriptor, type] = describe(to, tile.shape, tile.layout);
  std::string at = offsets(tile.shape, tile.layout, row, column).front();
  line(cat("xegpu.store_nd ", tile.name, ", ", descriptor, at, " <{",
           kWriteBack, ", layout = ", alias(tile.layout),
           "}> : ", vectorType(tile), ", ", type));
}

void KernelWriter::prefetch(const Matrix &from, const Shape &shape,
                            const Layout &layout, const Index &row,
                            const Index &column) {
  auto [descriptor, type] = describe(from, shape, layout);
  for (const std::string &at : offsets(shape, layout, row, column))
    line(cat("xegpu.prefetch_nd ", descriptor, at, " <{", kCached,
             mention(", layout = ", layout), "}> : ", type));
}

Tile KernelWriter::splat(double value, ElementType type, const Shape &shape,
                         const Layout &layout) {
  Tile tile{"", type, shape, layout};
  std::string literal = isInteger(type) ? cat(int64_t(value))
                                        : llvm::formatv("{0:e9}", value).str();
  // MLIR spells these by their bits, which are given here for f32.
  if (std::isinf(value))
    literal = value < 0 ? "0xFF800000" : "0x7F800000";
  if (!shape.empty())
    literal = cat("dense<", literal, ">");
  tile.name = define(cat("arith.constant ", resultLayout(layout), " ", literal,
                         " : ", vectorType(tile)));
  return tile;
}

Tile KernelWriter::splatLike(double value, const Tile &like) {
  return splat(value, like.type, like.shape, like.layout);
}

Tile KernelWriter::relayout(const Tile &tile, const Layout &layout) {
  if (tile.layout == layout)
    return tile;
  std::string input = alias(tile.layout);
  return {define(cat(
              "xegpu.convert_layout ", tile.name, " <{input_layout = ", input,
              ", target_layout = ", alias(layout), "}> : ", vectorType(tile))),
          tile.type, tile.shape, layout};
}

Tile KernelWriter::convert(const Tile &tile, ElementType type) {
  if (tile.type == type)
    return tile;
  const char *op = type == ElementType::F32 ? "extf" : "truncf";
  if (isInteger(tile.type))
    op = "sitofp";
  Tile result{"", type, tile.shape, tile.layout};
  result.name =
      define(cat("arith.", op, " ", tile.name, " ", resultLayout(tile.layout),
                 " : ", vectorType(tile), " to ", vectorType(result)));
  return result;
}

Tile KernelWriter::dpas(const Tile &a, const Tile &b, const Tile &accumulator) {
  std::string attributes;
  if (level != Level::Lane) {
    Words aliases = {alias(a.layout), alias(b.layout),
                     alias(accumulator.layout)};
    attributes = cat(" {layout_a = ", aliases[0], ", layout_b = ", aliases[1],
                     ", layout_cd = ", aliases[2],
                     ", layout_result_0 = ", aliases[2], "}");
  }
  Tile result = accumulator;
  result.name =
      define(cat("xegpu.dpas ", a.name, ", ", b.name, ", ", accumulator.name,
                 attributes, " : ", vectorType(a), ", ", vectorType(b), ", ",
                 vectorType(result), " -> ", vectorType(result)));
  return result;
}

Tile KernelWriter::apply(std::string_view op,
                         const std::vector<Tile> &operands) {
  Tile result = operands.front();
  result.name =
      define(cat(op, " ", namesOf(operands), " ", resultLayout(result.layout),
                 " : ", vectorType(result)));
  return result;
}

Tile KernelWriter::sum(const Tile &a, const Tile &b) {
  return apply(isInteger(a.type) ? "arith.addi" : "arith.addf", {a, b});
}

KernelSource
KernelWriter::finish(const std::vector<const KernelWriter *> &kernels,
                     const Target &target, int64_t grf) {
  KernelSource source{.grf = grf,
                      .buildFlags = cat("-cl-intel-", grf, "-GRF-per-thread")};
  std::string functions;
  for (const KernelWriter *kernel : kernels) {
    source.launches.push_back(kernel->launch);
    for (size_t i = 0; i < kernel->layouts.size(); ++i)
      source.xegpu += cat("#", kernel->launch.kernel, "_layout", i, " = ",
                          kernel->layouts[i], "\n");
    Words parameters;
    for (const Tensor &tensor : kernel->arguments)
      parameters.push_back(cat("%", tensor.name, ": ", memrefType(tensor)));
    functions += cat(kernel->declarations, "  gpu.func @",
                     kernel->launch.kernel, "(", join(parameters),
                     ") kernel attributes {intel_reqd_sub_group_size = 16 : "
                     "i32, known_block_size = array<i32: ",
                     join(kernel->launch.block), ">} {\n", kernel->body,
                     "    gpu.return\n  }\n");
  }
  // MLIR 22 knows two chips, and lowers alike for every Xe2 part.
  const char *chip = target.oclocDevice.starts_with("pvc") ? "pvc" : "bmg";
  source.xegpu += cat("gpu.module @kernels [#xevm.target<chip = \"", chip,
                      "\">] {\n", functions, "}\n");
  return source;
}

} // namespace xetune
