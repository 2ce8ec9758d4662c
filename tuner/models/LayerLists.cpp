#include "tuner/models/LayerLists.h"

#include "tuner/models/NamePatterns.h"

#include <ranges>

namespace xetune {

using enum ModelLayer::Role;

NameList::NameList(const Strings &entries) {
  for (const std::string &entry : entries)
    if (!NamePatterns::isPlain(entry)) {
      patterns.push_back(entry);
    } else if (!entry.empty()) {
      plain.insert(entry);
      lengths.insert(entry.size());
      firstLetters.set(uint8_t(entry.front()));
    }
}

const std::string *NameList::longestIn(std::string_view name,
                                       Accepts accepts) const {
  for (auto length = lengths.lower_bound(name.size()); length != lengths.end();
       ++length)
    for (size_t at = 0; at + *length <= name.size(); ++at)
      if (firstLetters[uint8_t(name[at])] &&
          (!accepts || accepts(name.substr(0, at), name.substr(at + *length))))
        if (auto found = plain.find(name.substr(at, *length));
            found != plain.end())
          return &*found;
  return nullptr;
}

bool NameList::hasModuleOf(std::string_view name) const {
  return longestIn(name, [](std::string_view before, std::string_view after) {
           return (before.empty() || before.ends_with('.')) &&
                  (after.empty() || after.starts_with('.'));
         }) != nullptr;
}

LayerTest skipList(const Strings &entries, Extraction &all) {
  return [list = NameList(entries), patterns = NamePatterns(),
          &all](const ModelLayer &layer) mutable {
    auto isNamed = [&](const std::string &name) {
      return list.hasModuleOf(name) ||
             std::ranges::any_of(list.patterns, [&](const std::string &each) {
               // Some tools write wildcards, whose leading star is no regex.
               return each.starts_with('*')
                          ? patterns.matchesWildcard(each, name)
                          : patterns.matchesStart(each, name);
             });
    };
    auto isGrazed = [&](const std::string &name) {
      return list.longestIn(
                 name, [](std::string_view before, std::string_view after) {
                   return before.empty() || after.empty();
                 }) != nullptr;
    };
    if (anyName(layer, isNamed))
      return true;
    if (!anyName(layer, isGrazed))
      return false;
    all.remark("some layers are taken to be dense because their names begin or "
               "end with an entry of the quantization's list, as Transformers "
               "takes them; the checkpoint's index would settle it");
    return true;
  };
}

bool isPackable(const ModelLayer &layer) {
  return (layer.role == Inner || layer.role == Expert) && layer.outputs > 1;
}

LayerTest chosenInBlocks(const Json &own) {
  Strings blocks;
  for (const char *key :
       {"quant_block_list", "block_name_to_quantize", "to_quant_block_names"})
    if (blocks.empty())
      for (const std::string &entry : wordsIn(own, key))
        for (auto part : std::views::split(entry, ','))
          blocks.emplace_back(part.begin(), part.end());
  return [blocks = NameList(blocks),
          inside = NameList(wordsIn(own, "modules_in_block_to_quantize"))](
             const ModelLayer &layer) {
    auto allows = [&](const NameList &list) {
      return list.plain.empty() || anyName(layer, [&](const std::string &name) {
               return list.hasModuleOf(name);
             });
    };
    bool isListedRouter = layer.role == Router && !inside.plain.empty();
    return (isPackable(layer) || isListedRouter) && allows(blocks) &&
           allows(inside);
  };
}

} // namespace xetune
