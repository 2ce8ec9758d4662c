#include "codegen/compiler/Builtins.h"

#include "codegen/compiler/SpirvModule.h"
#include "space/Text.h"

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

std::string payloadPrefetchOf(const BlockMessage &message) {
  return cat("__builtin_IB_subgroup_block_read_ap_prefetch_u", message.bits,
             "_m", message.height, "k", message.width * message.count, "v1");
}

static std::optional<Builtin> parsePayloadPrefetch(llvm::StringRef symbol) {
  static const llvm::Regex pattern(
      "^__builtin_IB_subgroup_block_read_ap_prefetch_u(8|16|32)_m([0-9]{1,2})k("
      "[0-9]{1,2})v1$");
  llvm::SmallVector<llvm::StringRef> parts;
  if (!pattern.match(symbol, &parts))
    return std::nullopt;
  return messageFor(BlockOp::Prefetch, number(parts[1]), number(parts[2]),
                    number(parts[3]));
}

/// The parameters are M shorts of A, the words of B, and M accumulators. `S0_`
/// repeats the second vector type.
std::string MatrixMad::symbol() const {
  std::string ofA = toString(type);
  std::string name = cat("intel_sub_group_", ofA, "_",
                         std::array<std::string, 3>{ofA, "i4", "u4"}[codes],
                         "_matrix_mad_k", isInteger(type) ? 32 : 16);
  std::string vector = rows == 1 ? "" : cat("Dv", rows, "_");
  std::string b = cat("Dv", wordsOfB(), codes == Unsigned4 ? "_j" : "_i");
  std::string sums = vector + (isInteger(type) ? "i" : "f");
  return cat("_Z", name.size(), name, vector, "s", b, sums == b ? "S0_" : sums);
}

static std::optional<Builtin> parseMatrixMad(std::string_view symbol) {
  using enum ElementType;
  for (MatrixMad mad : {MatrixMad{.type = F16},
                        {.type = BF16},
                        {.type = I8},
                        {.type = I8, .codes = MatrixMad::Signed4},
                        {.type = I8, .codes = MatrixMad::Unsigned4}})
    for (mad.rows = 1; mad.rows <= 8; mad.rows *= 2)
      if (mad.symbol() == symbol)
        return mad;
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
      {"intel_work_group_barrier_arrive", Barrier{Barrier::Arrive}},
      {"intel_work_group_barrier_wait", Barrier{Barrier::Wait}},
      {"atomic_work_item_fence", MemoryHint{}},
      {"prefetch", MemoryHint{}}};
  if (auto found = byName.find(name); found != byName.end())
    return found->second;
  if (name.find("_matrix_mad_") != name.npos)
    return parseMatrixMad(mangledName);
  return parseBlockMessage(name, parameters);
}

std::map<std::string, Builtin> builtinsOf(std::string_view spirv) {
  std::map<std::string, Builtin> builtins;
  for (const std::string &symbol : SpirvModule(spirv).symbols)
    if (std::optional<Builtin> builtin = symbol.starts_with("_Z")
                                             ? parseBuiltin(symbol)
                                             : parsePayloadPrefetch(symbol))
      builtins.emplace(symbol, *builtin);
  return builtins;
}

} // namespace xetune
