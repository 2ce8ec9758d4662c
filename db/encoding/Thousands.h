// Numbers that were typed with a separator between their thousands.
#pragma once

#include <string_view>

namespace xetune {

constexpr std::string_view kDigits = "0123456789";

/// In much of the world, 2.000 is two thousand and 2,000 is two.
bool mayGroupThousands(std::string_view number);

/// Refuses two neighbours in a list that are one number, as in [1,024]. Only a
/// leading zero can give that away.
void checkNotSplitAtThousands(std::string_view previous, std::string_view item);

} // namespace xetune
