// A model's report as a page of the site.
#pragma once

#include "tuner/reports/Document.h"

namespace xetune {

/// As the site's scripts write figures.
Notation pageNotation();

/// What goes inside the page's `main`. A row leads to its series' page, if that
/// has an id in `pages`.
std::string toHtml(const Document &document,
                   const std::map<Series, std::string> &pages);

} // namespace xetune
