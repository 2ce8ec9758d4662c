#include "space/reduction/Rows.h"

namespace xetune {

Family softmaxFamily() { return rowFamily("softmax"); }

} // namespace xetune
