#include "space/Versions.h"

namespace xetune {

const Tools &builtInTools() {
  static const Tools tools = {
#include "space/Versions.inc"
  };
  return tools;
}

} // namespace xetune
