#include "measure/gpu/Emulation.h"

#include "codegen/compiler/Builtins.h"
#include "space/Layout.h"
#include "space/Text.h"

namespace xetune {

constexpr std::string_view kPrelude = R"(
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define LANE ((int)get_sub_group_local_id())
#define INSIDE(T, row, column) \
  ((uint)(at.y + (row)) < (uint)height && \
   (uint)(at.x + (column)) < (uint)width / (uint)sizeof(T))
#define ELEMENT(T, row, column) \
  ((global T *)((global char *)base + (long)(at.y + (row)) * pitch)) \
      [at.x + (column)]
)";

static std::string unsignedType(int64_t bytes) {
  if (bytes == 4)
    return "uint";
  return bytes == 2 ? "ushort" : "uchar";
}

/// The body sees the `i`-th element of this lane as `row` and `column`.
static std::string blockFunction(const BlockMessage &m, std::string_view name) {
  std::string type = unsignedType(m.bits / 8);
  std::string head =
      cat("void ", name,
          "(global void *base, int width, int height, int pitch, "
          "int2 at");
  if (m.op == BlockOp::Prefetch)
    return head + ") {}\n";

  int64_t perBlock = ceilDiv(m.height * m.width, kLanes);
  std::string position;
  if (m.op == BlockOp::ReadTranspose)
    position = "row = LANE, column = i";
  else if (int64_t p = m.width / kLanes; p > 0)
    position = cat("row = i / ", p, ", column = LANE * ", p, " + i % ", p);
  else
    position = "row = i * 2 + LANE / 8, column = LANE % 8";

  std::string inside = cat("INSIDE(", type, ", row, column)");
  std::string element = cat("ELEMENT(", type, ", row, column)");
  std::string move =
      m.op == BlockOp::Write
          ? cat("if (", inside, ") ", element, " = *data++;", " else ++data;")
          : cat("*data++ = ", inside, " ? ", element, " : 0;");
  std::string parameter = unsignedType(laneUnitBytes(m));
  return cat(head, ", private ", parameter, " *own) {\n  private ", type,
             " *data = (private ", type, " *)own;\n  for (int b = 0; b < ",
             m.count, "; ++b)\n    for (int i = 0; i < ", perBlock,
             "; ++i) {\n      int ", position, ";\n      column += b * ",
             m.width, ";\n      ", move, "\n    }\n}\n");
}

/// Intel's CPU runtime inlines any function with a shuffle, even a `noinline`
/// one. If its loop is unrolled, a kernel with 100 dpas takes minutes to build.
static std::string dpasFunction(const MatrixMad &mad, std::string_view name,
                                bool unrolled) {
  bool integer = isInteger(mad.type);
  std::string rows = mad.rows == 1 ? "" : cat(mad.rows);
  std::string sums = cat(integer ? "int" : "float", rows);
  std::string body =
      cat(integer ? "  int column[32];\n  vstore16(b1, 1, column);\n"
                  : "  float column[16];\n",
          "  vstore16(b0, 0, column);\n#pragma unroll ", unrolled ? kLanes : 1,
          "\n  for (uint k = 0; k < 16; ++k)\n    sums += "
          "intel_sub_group_shuffle(wide0, k) * ",
          integer ? "column[2 * k] + intel_sub_group_shuffle(wide1, k) * "
                    "column[2 * k + 1];\n"
                  : "column[k];\n");

  std::string widen;
  std::string word = mad.codes == MatrixMad::Unsigned4 ? "uint" : "int";
  // Sixteen codes of B, from one half of its words.
  auto codes = [&](const char *half) {
    if (mad.codes == MatrixMad::LikeA)
      return cat("convert_int16(as_char16(b.", half, "))");
    return cat(
        "as_int16((", word, "16)((", word, "8)(b.", half, ".x), (", word,
        "8)(b.", half, ".y)) << (", word,
        "16)(28, 24, 20, 16, 12, 8, 4, 0, 28, 24, 20, 16, 12, 8, 4, 0) >> 28)");
  };
  if (integer)
    widen =
        cat("  ", sums, " wide0 = convert_", sums, "(a) << 24 >> 24;\n  ", sums,
            " wide1 = convert_", sums, "(a) >> 8;\n  int16 b0 = ", codes("lo"),
            ";\n  int16 b1 = ", codes("hi"), ";\n");
  else if (mad.type == ElementType::BF16)
    widen =
        cat("  ", sums, " wide0 = as_", sums, "(convert_int", rows,
            "(a) << 16);\n"
            "  float16 b0 = as_float16(convert_int16(as_short16(b)) << 16);\n");
  else
    widen = cat("  ", sums, " wide0 = convert_", sums, "(as_half", rows,
                "(a));\n  float16 b0 = convert_float16(as_half16(b));\n");
  return cat(sums, " ", name, "(short", rows, " a, ", word, mad.wordsOfB(),
             " b, ", sums, " sums) {\n", widen, body, "  return sums;\n}\n");
}

std::string emulatedBuiltins(std::string_view spirv, bool inlined) {
  // A prefetch does nothing here, so neither does its payload.
  std::string source =
      cat(kPrelude, "private char *", kCreatePayload,
          "(long base, int width, int height, int pitch, int x, int y, int "
          "columns, int rows, int count) { return 0; }\n");
  for (const char *part : {kSignalBarrier, kAwaitBarrier})
    source += cat("void ", part, "(void) {}\n");
  for (const char *move : kMovePayload)
    source += cat("void ", move, "(private char *payload, int to) {}\n");
  std::string attributes = cat("__attribute__((overloadable, ",
                               inlined ? "always_inline" : "noinline", "))\n");
  for (const auto &[symbol, builtin] : builtinsOf(spirv)) {
    std::string_view name = splitMangledName(symbol).first;
    if (name.empty())
      source += cat("void ", symbol,
                    "(private char *payload, int x, int y, int hint) {}\n");
    else if (const auto *message = std::get_if<BlockMessage>(&builtin))
      source += attributes + blockFunction(*message, name);
    else if (const auto *mad = std::get_if<MatrixMad>(&builtin))
      source += attributes + dpasFunction(*mad, name, inlined);
  }
  return source;
}

} // namespace xetune
