// The notation is that of MessageDecoderLSC.cpp in Intel's compiler.
#include "measure/sim/Instruction.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

using llvm::StringRef;

namespace xetune::sim {

static bool parseOperation(StringRef name, Message &message) {
  // In the order of `AtomicOp`.
  static constexpr std::array<StringRef, 19> kAtomics = {
      "load", "iinc", "idec", "store", "iadd", "isub", "smin",
      "smax", "umin", "umax", "and",   "or",   "xor",  "fadd",
      "fsub", "fmin", "fmax", "icas",  "fcas"};
  if (name.consume_front("atomic_")) {
    const auto *found = llvm::find(kAtomics, name);
    message.kind = Message::Atomic;
    message.atomic = AtomicOp(found - kAtomics.begin());
    return found != kAtomics.end();
  }
  message.isBlock = name.consume_back("_block2d");
  message.kind = name == "load" ? Message::Load : Message::Store;
  return name == "load" || name == "store" || name == "store_uncompressed";
}

/// Reads a type such as d16u32, d32x4, d64x16t or d16v.
static bool parseData(StringRef text, Message &message) {
  unsigned bits = 0;
  if (!text.consume_front("d") || text.consumeInteger(10, bits) ||
      !llvm::is_contained({8U, 16U, 32U, 64U}, bits))
    return false;
  message.memoryBytes = bits / 8;
  message.registerBytes = bits < 32 && text.consume_front("u32") ? 4 : bits / 8;
  if (text.consume_front("x") && text.consumeInteger(10, message.count))
    return false;
  message.transposes = text.consume_front("t");
  message.transforms = text.consume_front("v");
  return text.empty() && message.count >= 1 &&
         message.count <= (message.transposes ? 64 : 8) &&
         !(message.transposes && message.transforms);
}

/// Reads what follows the A of [A+0x40] or [A+(0x8,-0x10)].
static bool parseOffset(StringRef text, Message &message) {
  text.consume_front("+");
  if (!text.consume_front("("))
    return text == "]" || !text.consumeInteger(0, message.offset);
  return !text.consumeInteger(0, message.offset) && text.consume_front(",") &&
         !text.consumeInteger(0, message.rowOffset);
}

/// Xe-HPC spills with an older message, which moves units of 32 bytes. The
/// comment leaves out its offset; see MessageDecoderHDC.cpp.
static bool parseSpill(StringRef text, uint32_t descriptor, Message &message) {
  auto [operation, size] = text.split(" x");
  message = {.kind = operation == "read" ? Message::Load : Message::Store,
             .surface = Message::Scratch,
             .transposes = true,
             .addressBytes = 0,
             .offset = int32_t(descriptor & 0xFFF) * 32};
  unsigned units = 0;
  if (size.getAsInteger(10, units) || units < 1 || units > 16)
    return false;
  message.count = units * 8;
  return true;
}

bool parseMessage(std::string_view comment, uint32_t descriptor,
                  Message &message) {
  auto [lengths, rest] = StringRef(comment).split(';');
  StringRef text = rest.trim().split(';').first;
  if (text.consume_front("hword scratch block "))
    return parseSpill(text, descriptor, message);
  if (text.starts_with("fence."))
    return true;
  if (text.starts_with("signal") && text.contains("barrier")) {
    message.kind = Message::Signal;
    return true;
  }
  StringRef data = lengths.split('+').second;
  StringRef result = lengths.split("rd:").second;
  if (lengths.split("wr:").second.split('+').first.getAsInteger(
          10, message.addressLength) ||
      data.consumeInteger(10, message.dataLength) ||
      result.consumeInteger(10, message.resultLength))
    return false;

  auto [description, offset] = text.split("[A");
  if (!offset.empty() && !parseOffset(offset, message))
    return false;
  llvm::SmallVector<StringRef> parts;
  description.split(parts, '.');
  if (parts.size() < 4 || !parseOperation(parts[0], message) ||
      !parseData(parts[2], message) || (parts[3] != "a32" && parts[3] != "a64"))
    return false;
  message.addressBytes = parts[3] == "a32" ? 4 : 8;
  if (parts[1] == "slm")
    message.surface = Message::Shared;
  else if (description.contains(".bti[255]") && message.kind == Message::Load)
    message.surface = Message::Payload;
  else if (description.contains(".ss["))
    message.surface = Message::Scratch;
  else if (description.contains('[') || message.addressBytes != 8)
    return false;
  return !message.isBlock || message.surface == Message::Global;
}

} // namespace xetune::sim
