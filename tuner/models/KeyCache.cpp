// The problems that write and read a model's cache of keys and values. A
// server's is vLLM's: pages x tokens x heads, with a head's keys and values
// side by side in the last axis.
#include "space/Text.h"
#include "tuner/models/ForwardPass.h"

namespace xetune {

static int64_t pageSizeOf(const ForwardPass &pass) {
  constexpr int64_t kUsualPage = 64;
  return pass.options.pageSize ? pass.options.pageSize : kUsualPage;
}

/// The pool of keys and that of values have the same strides.
static Shape poolStrides(ForwardPass &pass, int64_t heads, int64_t size) {
  int64_t head = 2 * size;
  if (!isAligned(size, pass.cacheType)) {
    pass.all.remark(
        cat("beside keys of ", size,
            " elements, the values would not start at a multiple of "
            "64 bytes, so each has a dense pool of its own"));
    head = size;
  }
  return {pageSizeOf(pass) * heads * head, heads * head, head, 1};
}

void listCacheWrite(ForwardPass &pass, const std::string &name, int64_t heads,
                    int64_t size, const Shape &strides) {
  bool isNarrow = byteSize(parseElementType(pass.cacheType)) == 1;
  if (isNarrow && (pass.mayDecode() || !pass.options.context.empty()))
    pass.all.passOver("rounding the new keys and values to the cache's 8 bits");
  if (!pass.options.isForServer())
    return;
  // A scatter of one head has no axis for it.
  auto ofScatter = [&](Shape all) {
    if (heads == 1 && !all.empty())
      all.erase(all.end() - 2);
    return all;
  };
  Problem::Keys keys = {{"count", pass.tokens()},
                        {"heads", heads},
                        {"cols", size},
                        {"rows", roundUp(pass.mostTokens(), pageSizeOf(pass))},
                        {"page_size", pageSizeOf(pass)}};
  if (isNarrow)
    keys["dtype"] = "i8";
  else
    keys = withView(keys, "X", ofScatter(strides));
  pass.add(name, "scatter",
           withView(keys, "Y", ofScatter(poolStrides(pass, heads, size))));
}

void listPhases(ForwardPass &pass, const std::string &name, Problem::Keys keys,
                const Shape &queries) try {
  auto size = std::get<int64_t>(keys["head_dim"]);
  keys.insert({{"seq", pass.tokens()}, {"layout", "bshd"}});
  Problem::Keys cached = keys;
  cached.insert({{"kv_seq", pass.keys()}, {"kv_dtype", pass.cacheType}});
  if (pass.options.isForServer()) {
    cached.insert(
        {{"batch", pass.sequences()}, {"page_size", pageSizeOf(pass)}});
    auto heads = std::get<int64_t>(
        keys[keys.contains("kv_heads") ? "kv_heads" : "heads"]);
    for (const char *pool : {"K", "V"})
      cached = withView(cached, pool, poolStrides(pass, heads, size));
    keys = withView(cached, "Q", queries);
    keys["ragged"] = true;
  } else if (!pass.options.context.empty()) {
    keys = cached;
  }
  // With one token, that is the decoding step.
  bool hasPrompts = pass.mostTokens() > 1;
  if (hasPrompts || !pass.mayDecode())
    pass.add(name, "attention", keys);
  if (!pass.mayDecode())
    return;
  cached["seq"] = int64_t{1};
  if (!queries.empty())
    cached = withView(cached, "Q", {queries[0], queries[0], queries[1], 1});
  pass.add(hasPrompts ? "decode_" + name : name, "attention", cached);
} catch (const InputError &error) {
  if (error.key != "head_dim")
    throw;
  pass.all.passOver(cat(name, " with heads of ",
                        std::get<int64_t>(keys["head_dim"]),
                        ", which no kernel takes"),
                    1);
}

} // namespace xetune
