#include "tuner/models/ModelConfig.h"

#include "space/Error.h"
#include "space/Text.h"

namespace xetune {

/// These describe the whole model, so a wrapper's hold for its language model.
static const Strings kWholeModelKeys = {"architectures",
                                        "auto_map",
                                        "compression_config",
                                        "dtype",
                                        "id2label",
                                        "model_type",
                                        "num_labels",
                                        "quantization",
                                        "quantization_config",
                                        "tie_word_embeddings",
                                        "torch_dtype"};

static const Json &table(const char *name) {
  static const std::pair<const char *, const char *> files[] = {
#include "models/Architectures.inc"
  };
  static const Json all = parseObject(files[0].second, kConfigLimits);
  return all.at(name);
}

static void inherit(Json &row, const std::string &name) {
  const Json &own = table("rows").at(name);
  for (const std::string &base : wordsIn(own, "like"))
    inherit(row, base);
  Json harmless =
      Json::array({valueIn(row, "harmless"), valueIn(own, "harmless")});
  row.update(own, /*merge_objects=*/true);
  row["harmless"] = harmless;
}

static Json rowOf(const std::string &type, const Json &file) {
  if (type.empty())
    throw InputError("it has no 'model_type', so it is no model's config.json");
  if (type.starts_with('+') || !table("rows").contains(type)) {
    Strings known, classes = wordsIn(file, "architectures");
    for (const auto &each : table("rows").items())
      if (!each.key().starts_with('+'))
        known.push_back(each.key());
    throw InputError(cat(
        "the architecture ", quotedList({type}),
        classes.empty() ? "" : cat(" (", classes.front().substr(0, 80), ")"),
        " is not known; the known ones are ", join(known),
        ". For another, use a oneDNN log, or xetune.torch_problems in Python"));
  }
  Json row = {{"harmless", table("harmless")}};
  inherit(row, type);
  for (size_t i = 0; i < row["sizes"].size(); ++i)
    row["keys"][table("size_keys")[i].get<std::string>()] = row["sizes"][i];
  for (const std::string &key : kWholeModelKeys)
    row["keys"].emplace(key, nullptr);
  return row;
}

static bool isHarmless(const Strings &harmless, const std::string &key,
                       const Json &value) {
  if (table("idle").contains(key) && table("idle")[key] == value)
    return true;
  return std::ranges::any_of(harmless, [&](std::string_view name) {
    return name.starts_with('*') ? key.ends_with(name.substr(1)) : key == name;
  });
}

/// The key that holds the language model's config, or an empty one.
static std::string innerKeyOf(const Json &file) {
  for (const char *key : {"text_config", "llm_config", "language_config"})
    if (valueIn(file, key).is_object())
      return key;
  return "";
}

/// Transformers 5 has moved `partial_rotary_factor` in among the other keys of
/// RoPE, of which each type of layer may have its own.
static void readRope(const Json &rope, const std::string &path,
                     const Strings &harmless, Json &values, Strings &unread) {
  for (const auto &each : rope.items()) {
    const std::string &key = each.key();
    bool isFactor = key == "partial_rotary_factor";
    // This type rotates whole heads, and some elements by an angle of zero.
    if (key == "max_position_embeddings" ||
        (isFactor && valueIn(rope, "rope_type") == "proportional"))
      continue;
    if (Json ofOneType; key.ends_with("_attention"))
      readRope(each.value(), cat(path, ".", key), harmless, ofOneType, unread);
    else if (isFactor && values.contains(key))
      values[key] = each.value();
    else if (!isHarmless(harmless, key, each.value()))
      unread.push_back(cat(path, ".", key));
  }
}

/// Tells `all` each text of the row whose condition holds.
static void tellOfRow(const Json &row, const Json &values, Extraction &all) {
  for (const std::string kind : {"passed_over", "remarks"})
    for (const auto &note : valueIn(row, kind).items()) {
      const Json &unless = note.value();
      if (!unless.empty() && values.at(unless.begin().key()) == unless.front())
        continue;
      if (kind == "remarks")
        all.remark(note.key());
      else
        all.passOver(note.key());
    }
}

ModelConfig::ModelConfig(const Json &file, Extraction &all)
    : type(wordIn(file, "model_type")) {
  const Json &around = valueIn(table("wrappers"), type);
  std::string innerKey = innerKeyOf(file);
  const Json &own = innerKey.empty() ? file : file[innerKey];
  if (!innerKey.empty() || flagIn(around, "flat")) {
    wrapper = type;
    type =
        wordIn(around, "always",
               wordIn(own, "model_type", wordIn(around, "by_default", type)));
    all.passOver("all but the language model");
  } else if (!around.is_null()) {
    throw InputError(cat("a ", type, " needs 'text_config'"));
  }
  Json row = rowOf(type, file);
  values = row["keys"];
  Strings harmless = wordsIn(row, "harmless"), unread;
  if (!wrapper.empty())
    harmless.emplace_back("*_config");
  for (const auto &each : own.items())
    if (std::string key = wordIn(row["aliases"], each.key(), each.key());
        values.contains(key))
      values[key] = each.value();
    else if (!isHarmless(harmless, key, each.value()))
      unread.push_back(key);
  for (const auto &each : file.items())
    if (std::ranges::count(kWholeModelKeys, each.key())) {
      if (!each.value().is_null())
        values[each.key()] = each.value();
    } else if (&own != &file && valueIn(own, each.key()) != each.value() &&
               !isHarmless(harmless, each.key(), each.value())) {
      unread.push_back(each.key());
    }
  for (const auto &each : valueIn(around, "keys").items())
    if (values.contains(each.key()) && values[each.key()].is_null())
      values[each.key()] = each.value();

  // Code of a model's own has its own classes, around one of Transformers'.
  if (!valueIn(file, "auto_map").empty() &&
      !valueIn(own, "architectures").empty())
    values["architectures"] = own["architectures"];
  if (flagIn(own, "tie_word_embeddings"))
    values["tie_word_embeddings"] = true;
  std::string rope = valueIn(values, "rope_scaling").empty() ? "rope_parameters"
                                                             : "rope_scaling";
  readRope(Json(valueIn(values, rope)), rope, harmless, values, unread);

  if (!unread.empty())
    all.remark(cat("the problems take no account of these keys, which "
                   "are not known for a ",
                   type, ": ", quotedList(unread)));
  if (!values["auto_map"].empty())
    all.remark("'auto_map' names code of the model's own, which is not read; "
               "the problems are those of Transformers' code");
  tellOfRow(row, values, all);
  for (const auto &each : row["traits"].items())
    if (const auto *word = each.value().get_ptr<const std::string *>();
        word && word->starts_with('$'))
      standsFor[each.key()] = word->substr(1);
    else
      values[each.key()] = each.value();
}

std::string ModelConfig::keyOf(const std::string &name) const {
  auto found = standsFor.find(name);
  return found == standsFor.end() ? name : found->second;
}

const Json &ModelConfig::operator[](const std::string &name) const {
  return valueIn(values, keyOf(name));
}

int64_t ModelConfig::size(const std::string &name,
                          std::optional<int64_t> absent) const {
  std::string key = keyOf(name);
  if (!has(name) && !absent)
    throw InputError(cat("a ", type, " needs '", key, "'"));
  int64_t value = integerIn(values, key, absent.value_or(0));
  if (int64_t least = absent == 0 ? 0 : 1; value < least)
    throw InputError(
        cat("'", key, "' must be at least ", least, ", not ", value));
  return value;
}

double ModelConfig::real(const std::string &name, double absent) const {
  return realIn(values, keyOf(name), absent);
}

bool ModelConfig::flag(const std::string &name, bool absent) const {
  return flagIn(values, keyOf(name), absent);
}

std::string ModelConfig::word(const std::string &name,
                              const std::string &absent) const {
  return wordIn(values, keyOf(name), absent);
}

Strings ModelConfig::words(const std::string &name) const {
  return wordsIn(values, keyOf(name));
}

bool ModelConfig::lists(const std::string &name, int64_t layer) const {
  const Json &list = (*this)[name];
  if (!list.is_null() &&
      !(list.is_array() && std::ranges::all_of(list, &Json::is_number)))
    throw InputError(cat("'", keyOf(name), "' must be a list of numbers"));
  return std::ranges::any_of(list,
                             [&](const Json &each) { return each == layer; });
}

} // namespace xetune
