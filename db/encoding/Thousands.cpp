#include "db/encoding/Thousands.h"

#include "space/Error.h"
#include "space/Text.h"

namespace xetune {

bool mayGroupThousands(std::string_view number) {
  if (number.starts_with('+') || number.starts_with('-'))
    number.remove_prefix(1);
  size_t mark = number.find_first_of(".,");
  return mark >= 1 && mark <= 3 && number.size() == mark + 4 &&
         number[0] != '0' &&
         number.find_first_not_of(kDigits, mark + 1) == number.npos;
}

void checkNotSplitAtThousands(std::string_view previous,
                              std::string_view item) {
  if (!previous.empty() && std::isdigit(uint8_t(previous.back())) &&
      item.starts_with('0') &&
      std::min(item.find_first_not_of(kDigits), item.size()) == 3)
    throw InputError(cat("'", previous, "' and '", item,
                         "' look like one number, split at its thousands; "
                         "write it without a separator or a leading zero"));
}

} // namespace xetune
