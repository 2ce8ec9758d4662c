#pragma once

#include "tuner/reports/dashboard/SiteData.h"

namespace xetune {

/// Writes `index.html` and the folder `xetune-files` into `folder`. It replaces
/// an earlier site there, and refuses to replace another `index.html`.
SiteSummary writeSite(const std::string &database, const Policy &policy,
                      const std::string &folder);

/// Adds the page of a model's report to a site, in place of an earlier one.
/// Returns its path.
std::string addReportPage(const std::string &folder, const std::string &html);

} // namespace xetune
