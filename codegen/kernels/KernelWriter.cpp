// The writer's values, scalars, control flow and module. KernelWriterTiles.cpp
// has its operations on tiles.
#include "codegen/kernels/KernelWriter.h"

#include "space/Error.h"

namespace xetune {

static std::string memrefType(const Tensor &tensor) {
  std::string shape;
  for (const Extent &extent : tensor.allExtents())
    shape += extent.isFixed() ? cat(extent.value, "x") : "?x";
  return cat("memref<", shape, toString(tensor.type), ">");
}

KernelWriter::KernelWriter(std::string name, std::vector<Tensor> tensors,
                           const std::array<Extent, 3> &grid, int64_t subgroups,
                           Level level)
    : level(level), launch{.kernel = std::move(name),
                           .grid = grid,
                           .block = {subgroups * kLanes, 1, 1}},
      arguments(std::move(tensors)) {
  for (Tensor &tensor : arguments) {
    tensor = tensor.stored();
    launch.memrefs[launch.arguments.size()] = tensor.allExtents();
    launch.arguments.push_back(tensor.name);
    for (const Extent &extent : tensor.extents)
      sizeOf(extent);
  }
}

std::string KernelWriter::freshValue(std::string_view name) {
  return names.emplace(cat("%", names.size()), name).first->first;
}

void KernelWriter::suggestName(const std::string &value,
                               std::string_view name) {
  if (auto found = names.find(value);
      found != names.end() && found->second.empty())
    found->second = name;
}

void KernelWriter::line(const std::string &operation) {
  body += cat(std::string(2 + 2 * scopes.size(), ' '), operation, "\n");
}

std::string KernelWriter::define(const std::string &operation,
                                 std::string_view name) {
  std::string value = freshValue(name);
  line(cat(value, " = ", operation));
  return value;
}

std::string KernelWriter::compute(const std::string &operation,
                                  std::string_view name) {
  for (const auto &scope : scopes)
    if (auto found = scope.find(operation); found != scope.end())
      return found->second;
  return scopes.back()[operation] = define(operation, name);
}

std::string KernelWriter::constant(const std::string &literalAndType,
                                   std::string_view name) {
  auto [entry, isNew] = scopes.front().try_emplace(literalAndType);
  if (isNew) {
    entry->second = freshValue(name);
    constants +=
        cat("    ", entry->second, " = arith.constant ", literalAndType, "\n");
  }
  return entry->second;
}

std::string KernelWriter::valueOf(const IndexExpr &expr) {
  if (expr.text.starts_with('%'))
    return expr.text;
  if (expr.operands.empty())
    return constant(cat(expr.text, " : ", expr.type),
                    cat("c", expr.text, expr.type == "i32" ? "_i32" : ""));
  Strings operands;
  for (const IndexExpr::Ref &operand : expr.operands)
    operands.push_back(valueOf(*operand));
  return compute(cat("arith.", expr.text, " ", join(operands), " : ",
                     expr.operands.back()->type,
                     expr.text == "index_cast" ? " to " + expr.type : ""));
}

std::string KernelWriter::valueOf(const Index &index, const std::string &type) {
  return valueOf(*index.as(type));
}

std::string KernelWriter::valueOf(const Condition &condition) {
  return condition.always() ? constant("true", "true")
                            : valueOf(*condition.test);
}

Index KernelWriter::let(std::string_view name, const Index &index) {
  if (!index.variable)
    return index;
  std::string value = valueOf(index, index.variable->type);
  suggestName(value, name);
  return Index::named(value, index.variable->type);
}

Condition KernelWriter::let(std::string_view name, const Condition &condition) {
  if (condition.always())
    return condition;
  std::string value = valueOf(condition);
  suggestName(value, name);
  return Condition::named(value, condition.test->type);
}

Tile KernelWriter::let(std::string_view name, const Tile &tile) {
  suggestName(tile.name, name);
  return tile;
}

Index KernelWriter::sizeOf(const Extent &extent) {
  auto leaf = [&](const Extent &each) {
    if (each.isFixed())
      return Index(each.value);
    sizes.insert(each.name());
    return widen(Index::named("%" + each.name(), "i32"));
  };
  return extent.fold(leaf, [&](Extent::Op op, const Index &a, const Index &b) {
    if (op == Extent::CeilDiv)
      return (a + b - 1) / b;
    if (op != Extent::Add && op != Extent::Multiply)
      throw std::logic_error("a kernel cannot compute " + extent.text());
    return op == Extent::Add ? a + b : a * b;
  });
}

Index KernelWriter::workgroupId(int axis) {
  if (launch.grid[axis].is(1))
    return 0;
  std::string letter(1, "xyz"[axis]);
  return Index::named(compute("gpu.block_id " + letter, "wg_id_" + letter));
}

Index KernelWriter::subgroupId() {
  return Index::named(compute("gpu.subgroup_id : index", "sg_id"));
}

Index KernelWriter::laneId() {
  return Index::named(compute("gpu.lane_id", "lane"));
}

Position KernelWriter::subgroupOffsets(const Shape &shape,
                                       const Layout &layout) {
  // MLIR checks this for a tile that it spreads itself.
  if (auto reason = whyNotDistributable(shape, layout))
    throw CandidateError(Status::CompileError, *reason);
  Shape strides = subgroupStrides(layout);
  Position offsets(shape.size());
  for (size_t dim = 0; dim < shape.size(); ++dim)
    if (layout.sgData[dim] < shape[dim])
      offsets[dim] = subgroupId() / strides[dim] % layout.sgLayout[dim] *
                     layout.sgData[dim];
  return offsets;
}

std::string KernelWriter::address(const Tensor &tensor, const Index &elements) {
  Index base = Index::named(
      compute(cat("memref.extract_aligned_pointer_as_index %", tensor.name,
                  " : ", memrefType(tensor), " -> index"),
              tensor.name + "_base"));
  return compute(cat("arith.index_cast ",
                     valueOf(base + widen(elements) * byteSize(tensor.type)),
                     " : index to i64"),
                 tensor.name + "_ptr");
}

void KernelWriter::region(const std::string &opening,
                          const std::function<void()> &writeBody,
                          const std::string &closing) {
  line(opening + " {");
  scopes.emplace_back();
  writeBody();
  scopes.pop_back();
  line("}" + closing);
}

KernelWriter::Tiles KernelWriter::loop(const Loop &loop, const Tiles &carried,
                                       const LoopBody &writeBody) {
  // The counter has 32 bits, as block coordinates do.
  Strings bounds;
  for (const Index &bound : {loop.from, loop.to, Index(loop.step)})
    bounds.push_back(valueOf(bound, "i32"));
  std::string counter = freshValue(loop.name + "_i32");
  std::string opening = cat("scf.for ", counter, " = ", bounds[0], " to ",
                            bounds[1], " step ", bounds[2]);
  Tiles inside = carried;
  Tiles results = carried;
  Strings initializers;
  Strings types;
  for (size_t i = 0; i < carried.size(); ++i) {
    inside[i].name = freshValue();
    results[i].name = freshValue();
    initializers.push_back(cat(inside[i].name, " = ", carried[i].name));
    types.push_back(typeOf(carried[i]));
  }
  if (!carried.empty())
    opening = cat(namesOf(results), " = ", opening, " iter_args(",
                  join(initializers), ") -> (", join(types), ")");
  auto writeIteration = [&] {
    Tiles next =
        writeBody(let(loop.name, widen(Index::named(counter, "i32"))), inside);
    for (size_t i = 0; i < next.size(); ++i)
      for (const Tile &tile : {inside[i], results[i]})
        suggestName(tile.name, names.at(next[i].name));
    if (!next.empty())
      line(cat("scf.yield ", namesOf(next), " : ", join(types)));
  };
  region(opening + " : i32", writeIteration, resultLayouts(carried));
  return results;
}

KernelWriter::Tiles KernelWriter::freshLike(Tiles tiles) {
  for (Tile &tile : tiles)
    tile.name = freshValue(
        names.contains(tile.name) ? std::string(names[tile.name]) : "");
  return tiles;
}

std::string KernelWriter::typesOf(const Tiles &tiles) const {
  Strings types;
  for (const Tile &tile : tiles)
    types.push_back(typeOf(tile));
  return join(types);
}

KernelWriter::Tiles
KernelWriter::repeat(const Tiles &carried,
                     const std::function<Condition(const Tiles &)> &test,
                     const std::function<Tiles(const Tiles &)> &writeBody) {
  Tiles tested = freshLike(carried);
  Tiles inside = freshLike(carried);
  Tiles results = freshLike(carried);
  Strings initializers;
  Strings parameters;
  for (size_t i = 0; i < carried.size(); ++i) {
    initializers.push_back(cat(tested[i].name, " = ", carried[i].name));
    parameters.push_back(cat(inside[i].name, ": ", typeOf(inside[i])));
  }
  std::string types = typesOf(carried);
  region(cat(namesOf(results), " = scf.while (", join(initializers), ") : (",
             types, ") -> (", types, ")"),
         [&] {
           line(cat("scf.condition(", valueOf(test(tested)), ") ",
                    namesOf(tested), " : ", types));
         });
  region("do", [&] {
    line(cat("^bb0(", join(parameters), "):"));
    line(cat("scf.yield ", namesOf(writeBody(inside)), " : ", types));
  });
  return results;
}

KernelWriter::Tiles
KernelWriter::either(const Condition &condition,
                     const std::function<Tiles()> &writeBody,
                     const Tiles &otherwise) {
  Tiles results = freshLike(otherwise);
  std::string types = typesOf(otherwise);
  region(cat(namesOf(results), " = scf.if ", valueOf(condition), " -> (", types,
             ")"),
         [&] { line(cat("scf.yield ", namesOf(writeBody()), " : ", types)); });
  region("else",
         [&] { line(cat("scf.yield ", namesOf(otherwise), " : ", types)); });
  return results;
}

void KernelWriter::when(const Condition &condition,
                        const std::function<void()> &writeBody) {
  if (condition.always())
    writeBody();
  else
    region("scf.if " + valueOf(condition), writeBody);
}

std::string KernelWriter::alias(std::string_view name,
                                std::string_view attribute) {
  aliases.insert(cat("#", name, " = ", attribute, "\n"));
  return cat("#", name);
}

std::string KernelWriter::alias(const NamedLayout &layout) {
  if (level == Level::Workgroup)
    return alias(layout.name, toString(layout));
  return alias(layout.name, toString(Layout{.instData = layout.instData}));
}

std::string KernelWriter::cacheHints(std::string_view policy) {
  std::string hint = alias(policy, cat("#xegpu.cache_hint<", policy, ">"));
  return cat("l1_hint = ", hint, ", l2_hint = ", hint, ", l3_hint = ", hint);
}

/// As in MLIR's own output, a name that is taken gets a suffix, and the values
/// without a name are numbered in order.
std::string KernelWriter::function() const {
  Strings parameters;
  std::map<std::string, int> uses;
  for (const Tensor &tensor : arguments) {
    parameters.push_back(cat("%", tensor.name, ": ", memrefType(tensor)));
    ++uses[tensor.name];
  }
  for (const std::string &size : sizes) {
    parameters.push_back(cat("%", size, ": i32"));
    ++uses[size];
  }
  std::string text = cat(
      "  gpu.func @", launch.kernel, "(", join(parameters),
      ") kernel attributes {intel_reqd_sub_group_size = ", kLanes,
      " : i32, known_block_size = array<i32: ", join(launch.block), ">} {\n");
  std::string numbered = constants + body;
  std::map<std::string, std::string> spellings;
  size_t done = 0;
  for (size_t at = 0; (at = numbered.find('%', at)) != std::string::npos;) {
    size_t end = numbered.find_first_not_of("0123456789", at + 1);
    if (auto value = names.find(numbered.substr(at, end - at));
        value != names.end()) {
      auto [spelling, isNew] = spellings.insert(*value);
      if (std::string &name = spelling->second; isNew)
        if (int earlier = uses[name]++; earlier > 0 || name.empty())
          name += cat(name.empty() ? "" : "_", earlier);
      text += cat(numbered.substr(done, at + 1 - done), spelling->second);
      done = end;
    }
    at = end;
  }
  return cat(text, numbered.substr(done), "    gpu.return\n  }\n");
}

KernelSource
KernelWriter::finish(const std::vector<const KernelWriter *> &kernels,
                     const Target &target, int64_t grf) {
  Level level = kernels.front()->level;
  // Upstream's pipeline for subgroup level does no blocking.
  KernelSource source{
      .grf = grf, .level = level, .needsOwnPasses = level != Level::Workgroup};
  std::set<std::string> aliases;
  std::string functions;
  for (const KernelWriter *kernel : kernels) {
    Strings &arguments =
        source.signature.launches.emplace_back(kernel->launch).arguments;
    arguments.insert(arguments.end(), kernel->sizes.begin(),
                     kernel->sizes.end());
    aliases.insert(kernel->aliases.begin(), kernel->aliases.end());
    functions += kernel->function();
  }
  source.xegpu =
      cat(join(aliases, ""), "gpu.module @kernels [#xevm.target<chip = \"",
          target.architecture.chip, "\">] {\n", functions, "}\n");
  return source;
}

} // namespace xetune
