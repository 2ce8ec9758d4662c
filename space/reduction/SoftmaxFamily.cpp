#include "space/reduction/RowReduction.h"

namespace xetune {

Family softmaxFamily() { return rowFamily("softmax"); }

} // namespace xetune
