find_file(XETUNE_CHART_JS chart.min.js REQUIRED
  PATHS /usr/share/javascript/chart.js
  DOC "Chart.js 3, from the package libjs-chart.js")

file(GLOB assets CONFIGURE_DEPENDS dashboard/site/*)
xetune_embed(dashboard/Assets.inc ${assets} ${XETUNE_CHART_JS})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
xetune_library(xetune-reports ${sources}
  ${PROJECT_BINARY_DIR}/generated/dashboard/Assets.inc)
target_link_libraries(xetune-reports
  PUBLIC xetune-db-history
  PRIVATE xetune-formats xetune-history xetune-codegen xetune-llvm fmt::fmt)
