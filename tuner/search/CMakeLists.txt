file(GLOB sources CONFIGURE_DEPENDS *.cpp)
xetune_library(xetune-search ${sources})
target_link_libraries(xetune-search PUBLIC xetune-space xetune-statistics
  PRIVATE Eigen3::Eigen)
