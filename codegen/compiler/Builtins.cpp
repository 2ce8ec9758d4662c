#include "codegen/compiler/Builtins.h"

#include "codegen/compiler/SpirvModule.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Regex.h"

#include <map>

namespace xetune {

static int64_t number(llvm::StringRef digits) {
  return std::stoll(digits.str());
}

static std::optional<Builtin> parseBlockMessage(llvm::StringRef name,
                                                llvm::StringRef parameters) {
  static const llvm::Regex pattern(
      "^intel_sub_group_2d_block_(read|read_transform|read_transpose|write|"
      "prefetch)_([0-9]{1,2})b_([0-9]{1,4})r([0-9]{1,4})x([0-9]{1,2})c$");
  llvm::SmallVector<llvm::StringRef> parts;
  if (!pattern.match(name, &parts))
    return std::nullopt;
  BlockMessage message{.op = llvm::StringSwitch<BlockOp>(parts[1])
                                 .Case("read", BlockOp::Read)
                                 .Case("read_transform", BlockOp::ReadTransform)
                                 .Case("read_transpose", BlockOp::ReadTranspose)
                                 .Case("write", BlockOp::Write)
                                 .Default(BlockOp::Prefetch),
                       .bits = number(parts[2]),
                       .height = number(parts[3]),
                       .width = number(parts[4]),
                       .count = number(parts[5])};
  // uchar, ushort and uint are mangled as h, t and j.
  std::string expected = "PU3AS1viiiDv2_i";
  if (message.op != BlockOp::Prefetch)
    expected += {'P', "htj"[std::min<int64_t>(laneUnitBytes(message) / 2, 2)]};
  if (!isListed(message) || parameters != expected)
    return std::nullopt;
  return message;
}

/// The parameters are M shorts of A, eight ints of B, and M accumulators. `S0_`
/// repeats B's type.
static std::optional<Builtin> parseMatrixMad(ElementType type,
                                             llvm::StringRef parameters) {
  for (int64_t rows : {1, 2, 4, 8}) {
    std::string vector = rows == 1 ? "" : "Dv" + std::to_string(rows) + "_";
    std::string accumulator = vector + "f";
    if (isInteger(type))
      accumulator = rows == 8 ? "S0_" : vector + "i";
    if (parameters == (vector + "sDv8_i").append(accumulator))
      return MatrixMad{.type = type, .rows = rows};
  }
  return std::nullopt;
}

std::pair<std::string_view, std::string_view>
splitMangledName(std::string_view symbol) {
  llvm::StringRef rest = symbol;
  size_t length = 0;
  if (!rest.consume_front("_Z") || rest.consumeInteger(10, length))
    return {};
  return {rest.take_front(length), rest.substr(length)};
}

std::optional<Builtin> parseBuiltin(std::string_view mangledName) {
  auto [name, parameters] = splitMangledName(mangledName);
  static const std::map<std::string_view, Builtin> byName = {
      {"get_group_id", WorkItemQuery::GroupId},
      {"get_num_groups", WorkItemQuery::GroupCount},
      {"get_local_id", WorkItemQuery::LocalId},
      {"get_local_size", WorkItemQuery::LocalSize},
      {"get_global_id", WorkItemQuery::GlobalId},
      {"get_sub_group_id", WorkItemQuery::SubgroupId},
      {"get_num_sub_groups", WorkItemQuery::SubgroupCount},
      {"get_sub_group_local_id", WorkItemQuery::LaneId},
      {"get_sub_group_size", WorkItemQuery::LaneCount},
      {"sub_group_shuffle", LaneShuffle{LaneShuffle::Index}},
      {"sub_group_shuffle_xor", LaneShuffle{LaneShuffle::Xor}},
      {"sub_group_shuffle_up", LaneShuffle{LaneShuffle::Up}},
      {"sub_group_shuffle_down", LaneShuffle{LaneShuffle::Down}},
      {"barrier", Barrier{}},
      {"atomic_work_item_fence", MemoryHint{}},
      {"prefetch", MemoryHint{}}};
  if (auto found = byName.find(name); found != byName.end())
    return found->second;
  if (name == "intel_sub_group_f16_f16_matrix_mad_k16")
    return parseMatrixMad(ElementType::F16, parameters);
  if (name == "intel_sub_group_bf16_bf16_matrix_mad_k16")
    return parseMatrixMad(ElementType::BF16, parameters);
  if (name == "intel_sub_group_i8_i8_matrix_mad_k32")
    return parseMatrixMad(ElementType::I8, parameters);
  return parseBlockMessage(name, parameters);
}

std::map<std::string, Builtin> builtinsOf(std::string_view spirv) {
  std::map<std::string, Builtin> builtins;
  for (const std::string &symbol : SpirvModule(spirv).symbols)
    if (std::optional<Builtin> builtin = parseBuiltin(symbol))
      builtins.emplace(symbol, *builtin);
  return builtins;
}

} // namespace xetune
