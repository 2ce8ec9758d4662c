#include "space/Text.h"

#include <gmock/gmock.h>

namespace xetune {
namespace {

const std::vector<std::string> kNames = {
    "heads",       "head_dim", "seq",  "causal", "dtype", "weight",
    "transpose_a", "f16",      "bf16", "i8",     "relu",  "gelu",
    "silu",        "softmax",  "wg_m", "k_tile", "b580",  "epilogue",
    "memory_gb",   "matmul",   "m"};

TEST(UnknownWord, SuggestsTheNameThatWasMistyped) {
  for (auto [typed, name] : std::vector<std::pair<const char *, const char *>>{
           {"haeds", "heads"},
           {"head", "heads"},
           {"headdim", "head_dim"},
           {"Head-Dim", "head_dim"},
           {"casual", "causal"},
           {"dtpye", "dtype"},
           {"type", "dtype"},
           {"sqe", "seq"},
           {"fb16", "bf16"},
           {"wg_mm", "wg_m"},
           {"k_tlie", "k_tile"},
           {"epilog", "epilogue"},
           {"matmull", "matmul"},
           {"matmal", "matmul"},
           {"transposed_a", "transpose_a"}})
    EXPECT_THAT(unknownName("key", typed, kNames),
                testing::EndsWith(cat("did you mean '", name, "'?")));
}

TEST(UnknownWord, NeverSuggestsANameThatMeansSomethingElse) {
  for (const char *typed :
       {"kv_heads",   "kvheads",     "qheads",    "heads_kv", "head_dim_v",
        "v_head_dim", "kv_seq",      "weights",   "height",   "transpose_c",
        "transpose",  "f64",         "f8",        "tf16",     "u8",
        "i4",         "selu",        "prelu",     "geglu",    "relu6",
        "softmin",    "log_softmax", "wg_k",      "b570",     "memory_mb",
        "prologue",   "qmatmul",     "out_dtype", "mm"})
    EXPECT_THAT(unknownName("key", typed, kNames),
                testing::HasSubstr("expected one of: heads, head_dim"));
}

} // namespace
} // namespace xetune
