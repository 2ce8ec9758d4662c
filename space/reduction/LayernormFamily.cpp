#include "space/reduction/Rows.h"

namespace xetune {

Family layernormFamily() { return rowFamily("layernorm"); }

} // namespace xetune
