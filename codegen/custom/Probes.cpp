#include "codegen/custom/Probes.h"

#include "codegen/custom/SourceHash.h"
#include "space/Family.h"
#include "space/Text.h"

namespace xetune {
namespace {

/// A lane-level kernel, in which `%lane` is the lane's number in the whole
/// grid.
class ProbeWriter {
public:
  /// Adds an argument, and returns it as an operand.
  std::string tensor(const std::string &name, const std::string &shapedType) {
    arguments.push_back(cat("%", name, ": memref<", shapedType, ">"));
    return "%" + name;
  }

  void line(const std::string &operation) {
    body += cat("    ", operation, "\n");
  }

  std::string value(const std::string &operation) {
    std::string name = cat("%", values++);
    line(cat(name, " = ", operation));
    return name;
  }

  /// Reads `count` elements for each lane from a new input.
  std::string input(const std::string &name, int64_t count,
                    const std::string &type) {
    return value(cat("vector.load ", rowOfLane(name, count, type)));
  }

  void output(const std::string &name, const std::string &vector, int64_t count,
              const std::string &type) {
    line(cat("vector.store ", vector, ", ", rowOfLane(name, count, type)));
  }

  void outputScalar(const std::string &name, const std::string &scalar,
                    const std::string &type) {
    output(name,
           value(cat("vector.broadcast ", scalar, " : ", type, " to vector<1x",
                     type, ">")),
           1, type);
  }

  Probe finish(const std::string &name, const std::string &assumption,
               const Architecture &architecture) const;

  Shape grid = {1, 1, 1}, block = {kLanes, 1, 1};
  std::optional<double> tolerance;

private:
  std::string rowOfLane(const std::string &name, int64_t count,
                        const std::string &type) {
    std::string rows =
        cat(product(grid) * product(block), "x", count, "x", type);
    return cat(tensor(name, rows), "[%lane, %c0] : memref<", rows, ">, vector<",
               count, "x", type, ">");
  }

  Strings arguments;
  std::string body;
  int64_t values = 0;
};

} // namespace

Probe ProbeWriter::finish(const std::string &name,
                          const std::string &assumption,
                          const Architecture &architecture) const {
  std::string text = cat(
      "gpu.module @m {\n  gpu.func @", name, "(", join(arguments), R"() kernel {
    %c0 = arith.constant 0 : index
    %x = gpu.global_id x
    %y = gpu.global_id y
    %z = gpu.global_id z
    %lane = affine.linearize_index [%z, %y, %x] by ()",
      grid[2] * block[2], ", ", grid[1] * block[1], ", ", grid[0] * block[0],
      ") : index\n", body, "    gpu.return\n  }\n}\n");
  auto expressions = [](const Shape &sizes) {
    return Strings{cat(sizes[0]), cat(sizes[1]), cat(sizes[2])};
  };
  Problem problem{.kernel = "custom",
                  .keys = {{"file", name + ".mlir"},
                           {"text", text},
                           {"launch.grid", expressions(grid)},
                           {"launch.block", expressions(block)},
                           {"reference.config.grf",
                            int64_t{architecture.mostRegisters()}}}};
  problem.keys["hash"] = sourceHash(problem);
  if (tolerance)
    problem.keys["reference.tolerance"] = std::to_string(*tolerance);
  return {
      .name = name, .assumption = assumption, .problem = canonical(problem)};
}

/// Lists the messages that the GPU has, and that give every lane an element.
static std::vector<BlockMessage> messagesOf(const Architecture &architecture,
                                            BlockOp op, int64_t bits) {
  std::vector<BlockMessage> all;
  for (int64_t width : {8, 16, 32})
    for (int64_t height = 1; height <= architecture.blockRows; height *= 2)
      for (int64_t count : {1, 2, 4})
        if (BlockMessage message{.op = op,
                                 .bits = bits,
                                 .height = height,
                                 .width = width,
                                 .count = count};
            architecture.has(message) && height * width >= kLanes)
          all.push_back(message);
  return all;
}

/// Sends the message inside a matrix, and once more over its last corner.
static void addMessage(ProbeWriter &w, const BlockMessage &m,
                       const std::string &type, const Shape &matrix) {
  std::string memory = cat(join(matrix, "x"), "x", type);
  std::string block =
      cat("!xegpu.tensor_desc<", m.height, "x", m.width, "x", type,
          ", #xegpu.block_tdesc_attr<array_length = ", m.count, ">>");
  int64_t share = m.height * m.width * m.count / kLanes;
  std::string vector = cat("vector<", share, "x", type, ">");
  for (bool atEdge : {false, true}) {
    std::string name = cat("block_", m.height, "r", m.width, "x", m.count, "c",
                           atEdge ? "_past_the_edge" : "");
    std::string data =
        m.op == BlockOp::Write ? w.input(name + "_data", share, type) : "";
    std::string descriptor =
        w.value(cat("xegpu.create_nd_tdesc ",
                    m.op == BlockOp::Write ? w.tensor(name, memory) : "%matrix",
                    " : memref<", memory, "> -> ", block));
    std::string at =
        cat(descriptor, "[", atEdge ? matrix[0] - ceilDiv(m.height, 2) : 1,
            ", ", atEdge ? matrix[1] - 4 : 4, "]");
    if (m.op == BlockOp::Write)
      w.line(
          cat("xegpu.store_nd ", data, ", ", at, " : ", vector, ", ", block));
    else if (m.op == BlockOp::Prefetch)
      w.line(cat("xegpu.prefetch_nd ", at, " : ", block));
    else
      w.output(name,
               w.value(cat("xegpu.load_nd ", at,
                           m.op == BlockOp::ReadTransform ? " <{packed}>" : "",
                           m.op == BlockOp::ReadTranspose
                               ? " <{transpose = array<i64: 1, 0>}>"
                               : "",
                           " : ", block, " -> ", vector)),
               share, type);
  }
}

static void addBlockProbes(const Architecture &architecture,
                           std::vector<Probe> &probes) {
  struct Kind {
    BlockOp op;
    std::string name, assumption;
    int64_t rows = 40;
  };
  const std::vector<Kind> kinds = {
      {BlockOp::Read, "read",
       "a block read gives the lanes their columns, and zeros outside the "
       "matrix"},
      {BlockOp::ReadTransform, "transform",
       "a transforming read packs the rows of a column into words"},
      {BlockOp::ReadTransform, "transform_odd",
       "a transforming read gets the last row of an odd number right; if not, "
       "set checks_bounds_by_word in the target",
       39},
      {BlockOp::ReadTranspose, "transpose",
       "a transposing read gives each lane one row"},
      {BlockOp::Write, "write",
       "a block write takes the lanes' columns, and drops what is outside the "
       "matrix"},
      {BlockOp::Prefetch, "prefetch",
       "a block prefetch is harmless, even outside the matrix"}};
  for (const Kind &kind : kinds)
    for (auto [bits, type] :
         {std::pair(8, "i8"), std::pair(16, "f16"), std::pair(32, "i32")}) {
      std::vector<BlockMessage> messages =
          messagesOf(architecture, kind.op, bits);
      std::erase_if(messages, [&](const BlockMessage &message) {
        return !architecture.suitsHeight(message, kind.rows);
      });
      if (messages.empty())
        continue;
      ProbeWriter w;
      Shape matrix = {kind.rows, 80};
      if (kind.op != BlockOp::Write)
        w.tensor("matrix", cat(join(matrix, "x"), "x", type));
      for (const BlockMessage &message : messages)
        addMessage(w, message, type, matrix);
      if (kind.op == BlockOp::Prefetch)
        w.output("copy", w.input("original", 1, type), 1, type);
      probes.push_back(w.finish(cat(kind.name, "_", bits, "b"), kind.assumption,
                                architecture));
    }
}

static ProbeWriter dpas(const std::string &type, int64_t perRow,
                        const std::string &sumType) {
  ProbeWriter w;
  std::string b = w.input("B", kLanes * perRow, type);
  for (int64_t rows : {2, 4, 8}) {
    std::string a = w.input(cat("A", rows), rows * perRow, type);
    std::string c = w.input(cat("C", rows), rows, sumType);
    std::string sums = cat("vector<", rows, "x", sumType, ">");
    w.output(
        cat("dpas_", rows, "_rows"),
        w.value(cat("xegpu.dpas ", a, ", ", b, ", ", c, " : vector<",
                    rows * perRow, "x", type, ">, vector<", kLanes * perRow,
                    "x", type, ">, ", sums, " -> ", sums)),
        rows, sumType);
  }
  return w;
}

/// All of B is subnormal, as the smallest 8-bit float weights are once they are
/// decoded. A matrix engine that flushes them gives only zeros.
static ProbeWriter dpasOfSubnormals() {
  ProbeWriter w;
  w.line("%noExponent = arith.constant dense<0x83FF> : vector<16xi16>");
  std::string bits = w.value(cat("arith.andi ", w.input("B", kLanes, "i16"),
                                 ", %noExponent : vector<16xi16>"));
  std::string b = w.value(
      cat("arith.bitcast ", bits, " : vector<16xi16> to vector<16xf16>"));
  w.output("products",
           w.value(cat("xegpu.dpas ", w.input("A", 8, "f16"), ", ", b,
                       " : vector<8xf16>, vector<16xf16> -> vector<8xf32>")),
           8, "f32");
  return w;
}

static ProbeWriter queries() {
  ProbeWriter w;
  w.grid = {2, 3, 2};
  w.block = {2 * kLanes, 2, 1};
  auto ask = [&](const std::string &name, const std::string &operation) {
    w.outputScalar(name,
                   w.value(cat("arith.index_cast ", w.value("gpu." + operation),
                               " : index to i32")),
                   "i32");
  };
  for (std::string query : {"block_id", "grid_dim", "thread_id", "block_dim"})
    for (const char *axis : {"x", "y", "z"})
      ask(cat(query, "_", axis), cat(query, " ", axis));
  for (std::string query : {"subgroup_id", "num_subgroups", "subgroup_size"})
    ask(query, query + " : index");
  ask("lane_id", "lane_id");
  return w;
}

static ProbeWriter shuffles() {
  ProbeWriter w;
  std::string own = w.value(cat("vector.extract ", w.input("X", 1, "f32"),
                                "[0] : f32 from vector<1xf32>"));
  w.line("%five = arith.constant 5 : i32");
  w.line("%width = arith.constant 16 : i32");
  w.line("%id = arith.index_cast %lane : index to i32");
  w.line("%eleven = arith.constant 11 : i32");
  // What a lane gets from outside its subgroup is undefined.
  for (auto [mode, isDefined] : {std::pair("idx", "ult, %id, %width"),
                                 std::pair("xor", "ult, %id, %width"),
                                 std::pair("up", "uge, %id, %five"),
                                 std::pair("down", "ult, %id, %eleven")}) {
    w.line(cat("%", mode, ":2 = gpu.shuffle ", mode, " ", own,
               ", %five, %width : f32"));
    std::string defined = w.value(cat("arith.cmpi ", isDefined, " : i32"));
    w.outputScalar(cat("shuffle_", mode),
                   w.value(cat("arith.select ", defined, ", %", mode, "#0, ",
                               own, " : f32")),
                   "f32");
  }
  return w;
}

static ProbeWriter sharedMemory(const Architecture &architecture) {
  ProbeWriter w;
  int64_t lanes =
      architecture.maxSubgroups(architecture.mostRegisters()) * kLanes;
  w.block = {lanes, 1, 1};
  int64_t perLane = architecture.slmKb * 1024 / 4 / lanes;
  std::string memory = cat("memref<", lanes, "x", perLane, "xi32, 3>");
  std::string slm = w.value("memref.alloca() : " + memory);
  std::string last = w.value(cat("arith.constant ", perLane - 1, " : index"));
  std::string own = w.value(cat("vector.extract ", w.input("X", 1, "i32"),
                                "[0] : i32 from vector<1xi32>"));
  w.line(
      cat("memref.store ", own, ", ", slm, "[%lane, ", last, "] : ", memory));
  w.line("gpu.barrier");
  std::string other = w.value(
      cat("affine.apply affine_map<(l) -> (", lanes - 1, " - l)>(%lane)"));
  w.outputScalar(
      "reversed",
      w.value(cat("memref.load ", slm, "[", other, ", ", last, "] : ", memory)),
      "i32");
  return w;
}

static ProbeWriter scattered(const Architecture &architecture) {
  ProbeWriter w;
  w.line("%all = arith.constant dense<true> : vector<1xi1>");
  for (int64_t chunk : {1, 2, 3, 4, 8}) {
    if (chunk * 4 * kLanes > architecture.scatteredBytes)
      break;
    std::string memory = cat(chunk * kLanes, "xi32");
    auto offset = [&](const char *position) {
      return w.value(cat("vector.broadcast ",
                         w.value(cat("affine.apply affine_map<(l) -> (",
                                     position, " * ", chunk, ")>(%lane)")),
                         " : index to vector<1xindex>"));
    };
    std::string hints = cat(", %all <{chunk_size = ", chunk, "}> : ");
    std::string types =
        cat("memref<", memory, ">, vector<1xindex>, vector<1xi1>");
    std::string vector = cat("vector<", chunk, "xi32>");
    std::string from =
        cat(w.tensor(cat("X", chunk), memory), "[", offset("(15 - l)"), "]");
    std::string data =
        w.value(cat("xegpu.load ", from, hints, types, " -> ", vector));
    std::string to =
        cat(w.tensor(cat("chunks_of_", chunk), memory), "[", offset("l"), "]");
    w.line(cat("xegpu.store ", data, ", ", to, hints, vector, ", ", types));
  }
  return w;
}

static ProbeWriter functions() {
  ProbeWriter w;
  w.block = {16 * kLanes, 1, 1};
  // OpenCL allows up to 5 ulp.
  w.tolerance = 2e-6;
  std::string x = w.input("X", 4, "f32");
  std::string positive = w.value(cat("math.absf ", x, " : vector<4xf32>"));
  for (std::string function : {"exp", "exp2", "tanh", "erf"})
    w.output(function,
             w.value(cat("math.", function, " ", x, " : vector<4xf32>")), 4,
             "f32");
  for (std::string function : {"sqrt", "rsqrt", "log"})
    w.output(function,
             w.value(cat("math.", function, " ", positive, " : vector<4xf32>")),
             4, "f32");
  w.output("quotient",
           w.value(cat("arith.divf ", x, ", ", w.input("Y", 4, "f32"),
                       " : vector<4xf32>")),
           4, "f32");
  return w;
}

static ProbeWriter conversions() {
  ProbeWriter w;
  w.block = {16 * kLanes, 1, 1};
  std::string x = w.input("X", 4, "f32");
  for (std::string type : {"f16", "bf16"}) {
    std::string narrow = cat("vector<4x", type, ">");
    w.output("to_" + type,
             w.value(cat("arith.truncf ", x, " : vector<4xf32> to ", narrow)),
             4, type);
    std::string given = w.input("X_" + type, 4, type);
    w.output(
        "from_" + type,
        w.value(cat("arith.extf ", given, " : ", narrow, " to vector<4xf32>")),
        4, "f32");
  }
  return w;
}

std::vector<Probe> probesFor(const Architecture &architecture) {
  std::vector<Probe> probes;
  auto add = [&](const std::string &name, const ProbeWriter &w,
                 const std::string &assumption) {
    probes.push_back(w.finish(name, assumption, architecture));
  };
  add("ids", queries(),
      "a subgroup is 16 consecutive lanes, and subgroups are numbered in "
      "order");
  add("shuffles", shuffles(), "a shuffle reads the lane that OpenCL specifies");
  add("slm", sharedMemory(architecture),
      "the largest workgroup may use all of the target's SLM, and a barrier "
      "orders it");
  add("scattered", scattered(architecture),
      "a gather or a scatter moves each lane's whole chunk");
  add("conversions", conversions(),
      "conversions between floats round to the nearest even value");
  add("functions", functions(),
      "math functions are as accurate as OpenCL requires");
  addBlockProbes(architecture, probes);
  std::string layouts =
      "dpas takes A by columns and B packed, and sums in 32 bits";
  add("dpas_f16", dpas("f16", 1, "f32"), layouts);
  add("dpas_bf16", dpas("bf16", 1, "f32"), layouts);
  add("dpas_i8", dpas("i8", 2, "i32"), layouts);
  add("dpas_subnormals", dpasOfSubnormals(),
      "dpas keeps subnormal f16 inputs, which small 8-bit float weights "
      "become");
  return probes;
}

} // namespace xetune
