#include "measure/sim/OperandParser.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/Twine.h"

#include <bit>

using llvm::StringRef;

namespace xetune::sim {

using Labels = llvm::StringMap<uint32_t>;

/// Reads what stands in the parentheses before a mnemonic, such as W&~f0.1.any.
static bool parsePredicate(StringRef text, Instruction &inst) {
  inst.ignoresMask = text.consume_front("W");
  text.consume_front("&");
  if (text.empty())
    return true;
  inst.isPredicated = true;
  inst.invertsPredicate = text.consume_front("~");
  if (!text.starts_with("f") || !takeRegister(text, 2, inst.flag))
    return false;
  if (text.empty())
    return true;
  inst.needsWholeGroup = text.consume_front(".all");
  inst.predicateGroup = kMaxLanes;
  return (inst.needsWholeGroup || text.consume_front(".any")) &&
         (text.empty() || (take(text, inst.predicateGroup, kMaxLanes) &&
                           std::has_single_bit(inst.predicateGroup)));
}

static bool parseCondition(StringRef text, Instruction &inst) {
  // In the order of `Condition`.
  static constexpr std::array<StringRef, 10> kNames = {
      "",     "(eq)", "(ne)", "(gt)", "(ge)",
      "(lt)", "(le)", "(ov)", "(un)", "(eo)"};
  const auto *found = llvm::find(kNames, text.take_front(4));
  inst.condition = Condition(found - kNames.begin());
  text = text.substr(4);
  return found != kNames.end() && text.starts_with("f") &&
         takeRegister(text, 2, inst.flag);
}

static Op parseMnemonic(StringRef text, Instruction &inst) {
  using enum Op;
  // clang-format off
  static const llvm::StringMap<Op> ops = {
      {"nop", Nop}, {"sync.nop", Nop}, {"sync.allrd", Nop}, {"sync.allwr", Nop},
      {"sync.bar", Wait}, {"send.ugm", Send}, {"send.slm", Send},
      {"send.dc0", Send}, {"send.gtwy", Send},
      {"jmpi", Jmpi}, {"goto", Goto}, {"goto.b", Goto},
      {"join", Join}, {"if", If}, {"else", Else}, {"endif", Join},
      {"while", While}, {"break", Break}, {"cont", Continue}, {"call", Call},
      {"ret", Return}, {"mov", Mov}, {"movi", Mov}, {"sel", Sel},
      {"csel", Csel}, {"cmp", Cmp}, {"add", Add}, {"add3", Add3}, {"mul", Mul},
      {"mad", Mad}, {"mac", Mac}, {"mach", Mach}, {"macl", Macl},
      {"addc", Addc}, {"subb", Subb}, {"avg", Avg}, {"dp4a", Dp4a},
      {"not", Not}, {"and", And}, {"or", Or}, {"xor", Xor}, {"shl", Shl},
      {"shr", Shr}, {"asr", Asr}, {"rol", Rol}, {"ror", Ror}, {"bfe", Bfe},
      {"bfi1", Bfi1}, {"bfi2", Bfi2}, {"bfrev", Bfrev}, {"cbit", Cbit},
      {"fbh", Fbh}, {"fbl", Fbl}, {"lzd", Lzd}, {"frc", Frc}, {"rndd", Rndd},
      {"rnde", Rnde}, {"rndu", Rndu}, {"rndz", Rndz}, {"madm", Madm},
      {"math.inv", Inv}, {"math.log", Log}, {"math.exp", Exp},
      {"math.sqt", Sqrt}, {"math.rsqt", Rsqrt}, {"math.sin", Sin},
      {"math.cos", Cos}, {"math.tanh", Tanh}, {"math.sigm", Sigm},
      {"math.pow", Pow}, {"math.fdiv", Fdiv}, {"math.invm", Invm},
      {"math.rsqtm", Rsqtm}, {"math.iqot", Quotient}, {"math.irem", Remainder}};
  // clang-format on
  if (text.consume_front("dpas.8x"))
    return take(text, inst.function, 8) && text.empty() ? Dpas : Unknown;
  if (text.consume_front("bfn."))
    return text.getAsInteger(0, inst.function) ? Unknown : Bfn;
  return ops.lookup(text);
}

static bool keepsBits(const Operand &source, Type result) {
  return !source.negate && !source.absolute && !source.invert &&
         (source.type == result ||
          (isInteger(source.type) && isInteger(result) &&
           sizeOf(source.type) == sizeOf(result)));
}

/// Chooses the type in which an arithmetic instruction computes.
static bool chooseDomain(Instruction &inst) {
  auto sources = llvm::ArrayRef(inst.sources).take_front(inst.sourceCount);
  auto has = [&](Type type) {
    return llvm::is_contained(
        llvm::map_range(sources, std::mem_fn(&Operand::type)), type);
  };
  if (sources.empty() || inst.result.kind == Operand::Immediate ||
      inst.result.type >= Type::TF32)
    return false;
  bool integers = isInteger(sources[0].type);
  bool isCopy = (inst.op == Op::Mov || inst.op == Op::Sel) && !inst.saturates &&
                inst.condition == Condition::None &&
                !(integers && inst.result.isAccumulator());
  for (const Operand &source : sources) {
    if (isInteger(source.type) != integers || source.type >= Type::TF32)
      return false;
    isCopy &= keepsBits(source, inst.result.type);
  }
  if (isCopy)
    inst.op = Op::Copy;
  inst.domain = integers        ? (has(Type::UQ) ? Type::UQ : Type::Q)
                : has(Type::DF) ? Type::DF
                                : Type::F;
  return true;
}

static bool parseOperands(llvm::ArrayRef<StringRef> words, StringRef mnemonic,
                          const Labels &labels, Instruction &inst) {
  bool isBranch = inst.op >= Op::Jmpi && inst.op <= Op::Call;
  if (inst.op == Op::Call || inst.op == Op::Send || inst.op == Op::Dpas ||
      inst.op > Op::Return) {
    StringRef text = words.empty() ? "" : words.consume_front();
    inst.saturates = text.consume_front("(sat)");
    if (!parseOperand(text, inst.op == Op::Send ? 1 : inst.lanes, inst.result))
      return false;
  }
  if (isBranch) {
    if (words.empty() || !labels.contains(words.front()) ||
        !labels.contains(words.back()))
      return false;
    inst.jump = labels.lookup(words.front());
    inst.target = labels.lookup(words.back());
    return true;
  }
  // The second source of movi is unused. A send's fourth is its descriptor.
  words = words.take_front(mnemonic == "movi" ? 1 : inst.sources.size());
  for (StringRef word : words) {
    // An offset may stand before a send's surface, and its comment repeats
    // that.
    if (inst.op == Op::Send && word.starts_with("0x") && word.contains(':'))
      word = word.split(':').second;
    if (!parseOperand(word, inst.op > Op::Return ? inst.lanes : 1,
                      inst.sources[inst.sourceCount++]))
      return false;
  }
  if (Operand &rows = inst.sources[0]; mnemonic == "movi") {
    if (rows.kind != Operand::Indirect)
      return false;
    rows.kind = Operand::IndirectRows;
    rows.width = 1;
  }
  return inst.op <= Op::Return || chooseDomain(inst);
}

/// Points a send whose registers are listed at their copies. It has no operand
/// for its data, which follows the addresses.
static bool gatherSources(Instruction &inst) {
  Message &message = inst.message;
  int length = message.addressLength;
  message.list = inst.sources[0].offset;
  message.addressLength = message.transposes || message.isBlock
                              ? 1
                              : std::max<int64_t>(inst.lanes, 16) *
                                    message.addressBytes / kRegisterBytes;
  message.dataLength = length - message.addressLength;
  inst.sources = {Operand{.kind = Operand::Register, .offset = kGathered},
                  Operand{.kind = Operand::Register,
                          .offset = int32_t(kGathered + message.addressLength *
                                                            kRegisterBytes)},
                  inst.sources[1]};
  return message.list >= kScalars && message.list < kFlags &&
         length >= message.addressLength && length <= 32;
}

static bool parseLine(StringRef line, const Labels &labels, Instruction &inst) {
  auto [code, comment] = line.split("//");
  auto [operation, options] = code.split('{');
  llvm::SmallVector<StringRef> all;
  llvm::SplitString(operation, all);
  llvm::ArrayRef<StringRef> words = all;
  auto startsWith = [&](StringRef start) {
    return !words.empty() && words.front().starts_with(start);
  };
  if ((startsWith("(") &&
       !parsePredicate(words.consume_front().trim("()"), inst)) ||
      words.empty())
    return false;
  StringRef mnemonic = words.consume_front();
  inst.op = parseMnemonic(mnemonic, inst);
  if (inst.op <= Op::Nop)
    return true;
  // This option makes any instruction write the accumulator too.
  if (options.contains("AccWrEn"))
    return false;
  if (startsWith("(") && words.front().contains('|')) {
    StringRef size = words.consume_front().drop_front();
    if (!take(size, inst.lanes) || !size.consume_front("|M") ||
        !take(size, inst.firstLane) || !std::has_single_bit(inst.lanes) ||
        inst.firstLane + inst.lanes > kMaxLanes)
      return false;
  }
  if (startsWith("(") && !startsWith("(sat)") &&
      !parseCondition(words.consume_front(), inst))
    return false;
  if (inst.flag >= kFlags + 16 || !parseOperands(words, mnemonic, labels, inst))
    return false;
  if (inst.op != Op::Send)
    return true;
  if (options.contains("EOT")) {
    inst.message.kind = Message::End;
    return true;
  }
  uint32_t descriptor = 0;
  return !words.back().getAsInteger(0, descriptor) &&
         parseMessage(comment, descriptor, inst.message) &&
         (inst.sources[0].kind != Operand::Indirect || gatherSources(inst));
}

/// Leaves one space between words, and none after a comma in an operand.
static std::string tidy(StringRef line) {
  std::string text;
  for (char letter : line)
    if (letter != ' ' || !(text.ends_with(' ') || text.ends_with(',')))
      text += letter;
  return text;
}

std::string Code::describe(size_t index) const {
  StringRef text = texts[index];
  // A send is told by its comment.
  text = text.contains("; ") ? text.split("; ").second : text.split(" {").first;
  return ("`" + text + "` at byte " + llvm::Twine(offsets[index])).str();
}

Code parseAssembly(std::string_view assembly) {
  Code code;
  Labels labels;
  uint32_t offset = 0;
  for (StringRef text : llvm::split(assembly, '\n')) {
    StringRef line = text.trim();
    if (line.empty() || line.starts_with("//"))
      continue;
    if (line.consume_back(":")) {
      labels[line] = code.texts.size();
      continue;
    }
    code.texts.push_back(tidy(line));
    code.offsets.push_back(offset);
    offset += line.contains("Compacted") ? 8 : 16;
  }
  code.texts.emplace_back("what follows the kernel's end");
  code.offsets.push_back(offset);
  code.instructions.resize(code.texts.size());
  for (size_t i = 0; i + 1 < code.texts.size(); ++i)
    if (!parseLine(code.texts[i], labels, code.instructions[i]))
      code.instructions[i] = {};
  return code;
}

} // namespace xetune::sim
