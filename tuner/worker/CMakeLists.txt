file(GLOB sources CONFIGURE_DEPENDS *.cpp)
xetune_library(xetune-worker ${sources})
target_link_libraries(xetune-worker
  PUBLIC xetune-bundle xetune-measure xetune-formats
  PRIVATE fmt::fmt TBB::tbb)
