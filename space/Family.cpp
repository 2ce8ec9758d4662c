#include "space/Family.h"

#include "space/Error.h"
#include "space/Text.h"
#include "space/matmul/MatmulFamily.h"

#include <algorithm>

namespace xetune {

template <typename Item>
static const Item &findByName(const std::vector<Item> &items,
                              const std::string &name, std::string_view what,
                              const std::string &blamedKey) {
  auto found = std::ranges::find(items, name, &Item::name);
  if (found != items.end())
    return *found;
  Words names;
  for (const Item &item : items)
    names.push_back(item.name);
  throw InputError(unknownWord(what, name, names), blamedKey);
}

const Family &findFamily(const std::string &name) {
  static const std::vector<Family> families = {matmulFamily()};
  return findByName(families, lowercase(name), "kernel", "kernel");
}

const Key &Family::key(const std::string &keyName) const {
  return findByName(keys, keyName, "problem key", keyName);
}

template <typename T>
static const T &expect(const Key &key, const Value &value, const char *what) {
  if (const T *held = std::get_if<T>(&value))
    return *held;
  throw InputError(cat("'", key.name, "' must be ", what), key.name);
}

static std::string choose(const Key &key, const std::string &word) {
  std::string chosen = lowercase(word);
  if (key.kind == Key::Type) {
    try {
      chosen = toString(parseElementType(word));
    } catch (const InputError &error) {
      throw InputError(error.what(), key.name);
    }
    if (!std::ranges::count(key.choices, chosen))
      throw InputError(cat("'", key.name, "' cannot be ", chosen,
                           "; use one of: ", join(key.choices)),
                       key.name);
  }
  if (!std::ranges::count(key.choices, chosen))
    throw InputError(unknownWord(key.name, word, key.choices), key.name);
  return chosen;
}

static Value canonical(const Key &key, const Value &value) {
  if (key.kind == Key::Flag)
    return expect<bool>(key, value, "true or false");
  if (key.kind == Key::Type)
    return choose(key, expect<std::string>(key, value, "a type's name"));
  if (key.kind == Key::WordList) {
    Words words = expect<Words>(key, value, "a list");
    for (std::string &word : words)
      word = choose(key, word);
    return words;
  }
  int64_t size = expect<int64_t>(key, value, "a whole number");
  if (size < 1 || size > kMaxSize)
    throw InputError(
        cat("'", key.name, "' must be from 1 to ", kMaxSize, ", not ", size),
        key.name);
  return size;
}

Problem canonical(const Problem &problem) {
  const Family &family = findFamily(problem.kernel);
  Problem result{family.name};
  for (const auto &[name, typed] : problem.keys) {
    const Key &key = family.key(name);
    if (Value value = canonical(key, typed); value != key.implied)
      result.keys.emplace_hint(result.keys.end(), name, std::move(value));
  }
  for (const Key &key : family.keys)
    if (key.required && !result.keys.contains(key.name))
      throw InputError(cat("a ", family.name, " needs '", key.name, "'"));
  family.complete(result);
  return result;
}

std::unique_ptr<Kernel> bindKernel(const Problem &problem,
                                   const Target &target) {
  return findFamily(problem.kernel).bind(problem, target);
}

void checkSize(const Tensor &tensor) {
  auto bytes = double(byteSize(tensor.type));
  for (int64_t extent : tensor.shape)
    bytes *= double(extent);
  if (bytes > double(kMaxTensorBytes))
    throw InputError(cat("tensor ", tensor.name, " of ",
                         join(tensor.shape, "x"),
                         " elements is past the limit of ",
                         kMaxTensorBytes >> 30, " GiB; use smaller sizes"));
}

} // namespace xetune
