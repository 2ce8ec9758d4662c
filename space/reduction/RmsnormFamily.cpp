#include "space/reduction/RowReduction.h"

namespace xetune {

Family rmsnormFamily() {
  return normFamily(
      "rmsnorm", {{.name = "residual", .kind = Key::Flag, .implied = false}});
}

} // namespace xetune
