xetune_library(xetune-statistics Statistics.cpp)
target_link_libraries(xetune-statistics PRIVATE Boost::headers)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/Statistics.cpp$")
xetune_library(xetune-measure ${sources})
target_link_libraries(xetune-measure
  PUBLIC xetune-codegen xetune-gpu xetune-statistics
  PRIVATE TBB::tbb Eigen3::Eigen benchmark::benchmark)
xetune_precompile(xetune-measure ${XETUNE_COMMON_HEADERS})
