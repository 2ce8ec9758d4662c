find_file(XETUNE_CHART_JS chart.min.js REQUIRED
  PATHS /usr/share/javascript/chart.js
  DOC "Chart.js 3, from the package libjs-chart.js")

file(GLOB assets CONFIGURE_DEPENDS site/*)
xetune_embed(dashboard/Assets.inc ${assets} ${XETUNE_CHART_JS})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
xetune_library(xetune-dashboard ${sources}
  ${PROJECT_BINARY_DIR}/generated/dashboard/Assets.inc)
target_link_libraries(xetune-dashboard
  PUBLIC xetune-db
  PRIVATE xetune-history xetune-codegen xetune-llvm)
