#include "space/reduction/RowReduction.h"

namespace xetune {

Family rmsnormFamily() {
  return rowFamily(
      "rmsnorm",
      {{.name = "epsilon", .kind = Key::Real, .implied = kUsualEpsilon},
       {.name = "residual", .kind = Key::Flag, .implied = false}});
}

} // namespace xetune
