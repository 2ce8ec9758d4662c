#pragma once

#include "tuner/reports/Document.h"
#include "tuner/reports/dashboard/SiteData.h"

namespace xetune {

constexpr const char *kReportPage = "report.html";

/// Writes `index.html` and the folder `xetune-files` into `folder`, and with a
/// `report` in `pageNotation`, its page. It replaces an earlier site there,
/// whose report goes too, and refuses to replace a page that is not xetune's.
SiteSummary writeSite(const std::string &database, const Policy &policy,
                      const std::string &folder,
                      const Document *report = nullptr);

} // namespace xetune
