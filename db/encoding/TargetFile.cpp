#include "db/encoding/TargetFile.h"

#include "db/encoding/Yaml.h"
#include "space/Text.h"

namespace xetune {

bool isTargetFile(const std::string &nameOrPath) {
  return nameOrPath.find_first_of("./") != std::string::npos;
}

Target loadTarget(const std::string &nameOrPath) {
  if (!isTargetFile(nameOrPath))
    return findTarget(nameOrPath);
  Yaml file = Yaml::loadFile(nameOrPath);
  TargetFields fields;
  for (const Yaml &entry : file.entries()) {
    Strings items;
    for (const Yaml &item : entry.items())
      items.push_back(item.text());
    fields[entry.key()] = join(items);
  }
  return file.blaming([&] { return makeTarget(fields); });
}

} // namespace xetune
