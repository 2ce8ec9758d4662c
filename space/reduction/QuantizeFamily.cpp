#include "space/reduction/RowReduction.h"

namespace xetune {

Family quantizeFamily() {
  return rowFamily("quantize", {{.name = "scale_dtype",
                                 .kind = Key::Type,
                                 .choices = {"f16", "bf16", "f32"}}});
}

} // namespace xetune
