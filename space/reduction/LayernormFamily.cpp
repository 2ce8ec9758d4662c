#include "space/reduction/RowReduction.h"

namespace xetune {

Family layernormFamily() { return rowFamily("layernorm"); }

} // namespace xetune
