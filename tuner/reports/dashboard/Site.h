#pragma once

#include "tuner/reports/dashboard/SiteData.h"

namespace xetune {

/// Writes `index.html` and the folder `xetune-files` into `folder`. It replaces
/// an earlier site there, and refuses to replace another `index.html`.
SiteSummary writeSite(const std::string &database, const Policy &policy,
                      const std::string &folder);

} // namespace xetune
