#include "measure/sim/OperandParser.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Error.h"

#include <bit>
#include <cstring>

using llvm::StringRef;

namespace xetune::sim {

static bool parseType(StringRef name, Type &type) {
  // In the order of `Type`.
  static constexpr std::array<StringRef, 19> kNames = {
      "ub", "b",  "uw",  "w",   "ud",   "d",  "uq", "q",  "hf", "bf",
      "f",  "df", "bf8", "hf8", "tf32", "u4", "s4", "u2", "s2"};
  const auto *found = llvm::find(kNames, name);
  type = Type(found - kNames.begin());
  return found != kNames.end();
}

static std::optional<uint64_t> parseFloat(StringRef text, Type type) {
  const llvm::fltSemantics &format =
      type == Type::HF   ? llvm::APFloat::IEEEhalf()
      : type == Type::BF ? llvm::APFloat::BFloat()
      : type == Type::DF ? llvm::APFloat::IEEEdouble()
                         : llvm::APFloat::IEEEsingle();
  bool isNegative = text.consume_front("-");
  llvm::APFloat value(format);
  // APFloat calls a quiet NaN "nan".
  text.consume_front("q");
  if (llvm::errorToBool(
          value.convertFromString(text, llvm::RoundingMode::NearestTiesToEven)
              .takeError()))
    return std::nullopt;
  if (isNegative)
    value.changeSign();
  return value.bitcastToAPInt().getZExtValue();
}

/// Eight 4-bit integers, or four floats of 3 exponent and 4 fraction bits.
static bool parsePacked(StringRef text, StringRef type, Operand &operand) {
  uint32_t bits = 0;
  if (text.getAsInteger(0, bits))
    return false;
  operand.type = type == "vf" ? Type::F : type == "v" ? Type::W : Type::UW;
  operand.width = operand.immediate.size() / sizeOf(operand.type);
  operand.horizontal = 1;
  for (size_t i = 0; i < operand.width; ++i) {
    uint32_t value = bits >> 4 * i & 15;
    if (type == "v")
      value = (value ^ 8) - 8;
    if (uint32_t code = bits >> 8 * (i % 4) & 255; type == "vf")
      value = (code & 128) << 24 |
              (code & 127 ? ((code & 127) << 19) + (124 << 23) : 0);
    std::memcpy(&operand.immediate[i * sizeOf(operand.type)], &value,
                sizeOf(operand.type));
  }
  return true;
}

static bool parseImmediate(StringRef text, Operand &operand) {
  std::optional<uint64_t> bits;
  StringRef digits = text;
  bool isNegative = digits.consume_front("-");
  if (uint64_t value = 0; (isInteger(operand.type) || text.starts_with("0x")) &&
                          !digits.getAsInteger(0, value))
    bits = isNegative ? -value : value;
  else if (!isInteger(operand.type))
    bits = parseFloat(text, operand.type);
  if (bits)
    std::memcpy(operand.immediate.data(), &*bits, sizeof(*bits));
  return bits.has_value();
}

bool takeRegister(StringRef &text, int elementBytes, int32_t &offset) {
  struct File {
    StringRef prefix;
    int32_t start, stride;
    unsigned count;
  };
  static constexpr File kFiles[] = {
      {"r", 0, kRegisterBytes, kGathered / kRegisterBytes},
      {"acc", kAccumulators, kRegisterBytes, 16},
      {"a", kAddresses, 0, 1},
      {"s", kScalars, 0, 1},
      {"f", kFlags, 4, 4},
      {"cr", kControl, 0, 1},
      {"sr", kStatus, 0, 1},
      {"ce", kChannelEnables, 0, 1},
      {"msg", kPlacement, 0, 1}};
  StringRef prefix = text.take_while(llvm::isAlpha);
  const File *file = std::ranges::find(kFiles, prefix, &File::prefix);
  text = text.substr(prefix.size());
  int number = 0, element = 0;
  if (file == std::end(kFiles) ||
      (!take(text, number, file->count - 1) && prefix != "ce"))
    return false;
  // The extra precision of a division's steps is named after the register.
  if (text.consume_front(".nomme") || text.consume_front(".mme"))
    text = text.drop_while(llvm::isDigit);
  else if (text.consume_front(".") && !take(text, element))
    return false;
  offset = file->start + number * file->stride + element * elementBytes;
  return true;
}

/// Reads <h>, <v;h>, <v;w,h>, or <w,h> for rows that each have an address.
static bool parseRegion(StringRef text, int lanes, Operand &operand) {
  uint8_t first = 1, second = 0, third = 0;
  if (!text.empty() && !(text.consume_front("<") && take(text, first, 32)))
    return false;
  auto set = [&](uint8_t vertical, uint8_t width, uint8_t horizontal) {
    operand.vertical = vertical;
    operand.width = width;
    operand.horizontal = horizontal;
    return std::has_single_bit(width);
  };
  if (text.empty() || text == ">")
    return set(0, kMaxLanes, lanes == 1 ? 0 : first);
  if (text.consume_front(",")) {
    bool isIndirect = operand.kind == Operand::Indirect;
    operand.kind = Operand::IndirectRows;
    return isIndirect && take(text, second, 4) && set(0, first, second);
  }
  if (!text.consume_front(";") || !take(text, second, 32))
    return false;
  if (!text.consume_front(",")) {
    third = second;
    second = third == 0 ? 1 : first < third ? kMaxLanes : first / third;
  } else if (!take(text, third, 4)) {
    return false;
  }
  if (lanes == 1)
    return set(0, kMaxLanes, 0);
  if (second == 1)
    return set(0, kMaxLanes, first);
  if (second >= lanes || first == second * third)
    return set(0, kMaxLanes, third);
  return set(first, second, third);
}

bool parseOperand(StringRef text, int lanes, Operand &operand) {
  auto [body, type] = text.split(':');
  if (body.starts_with("null"))
    return type.empty() || llvm::isDigit(type[0]) ||
           parseType(type, operand.type);
  operand.kind = Operand::Immediate;
  if (type == "v" || type == "uv" || type == "vf")
    return parsePacked(body, type, operand);
  // A send's data has its length in place of a type.
  if (!type.empty() && !llvm::isDigit(type[0]) &&
      !parseType(type, operand.type))
    return false;
  if (StringRef value = body.ltrim('-');
      value.starts_with("inf") || value.contains("nan") ||
      (!value.empty() && llvm::isDigit(value[0])))
    return parseImmediate(body, operand);

  operand.negate = body.consume_front("-");
  operand.invert = body.consume_front("~");
  operand.absolute = body.consume_front("(abs)");
  operand.kind =
      body.consume_front("r[") ? Operand::Indirect : Operand::Register;
  if (operand.kind == Operand::Indirect) {
    int16_t displacement = 0;
    if (!takeRegister(body, body.starts_with("s") ? 1 : 2, operand.offset) ||
        (body.consume_front(",") && body.consumeInteger(0, displacement)) ||
        !body.consume_front("]"))
      return false;
    operand.displacement = displacement;
    return parseRegion(body, lanes, operand) &&
           operand.offset + 2 * kMaxLanes <= kStateBytes;
  }
  if (!takeRegister(body, sizeOf(operand.type), operand.offset) ||
      !parseRegion(body, lanes, operand))
    return false;
  int last = 0;
  for (int lane = 0; lane < lanes; ++lane)
    last = std::max(last, operand.elementOf(lane));
  return operand.offset + (last + 1) * sizeOf(operand.type) <= kStateBytes;
}

} // namespace xetune::sim
