#include "space/reduction/RowReduction.h"

namespace xetune {

Family layernormFamily() { return normFamily("layernorm"); }

} // namespace xetune
