// The data that the site's scripts read.
#pragma once

#include "db/encoding/Json.h"
#include "db/history/Regression.h"

namespace xetune {

using DataSink = std::function<void(const std::string &name, Json data)>;

struct SiteSummary {
  size_t series = 0, labels = 0;
  std::string written;
  /// The id of each series' page.
  std::map<Series, std::string> pages;
};

/// From the database at `path`, emits a part for each series, range and label,
/// and then `overview`. The names depend on what a part is about alone, so
/// links outlive a rebuilt site. Parts refer to each other by position, so each
/// has the same `written`, by which a page tells those of another site.
SiteSummary emitSiteData(const std::string &path, const Policy &policy,
                         const DataSink &sink);

} // namespace xetune
