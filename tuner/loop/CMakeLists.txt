file(GLOB sources CONFIGURE_DEPENDS *.cpp)
xetune_library(xetune-loop ${sources})
target_link_libraries(xetune-loop PUBLIC xetune-input xetune-search xetune-worker
  PRIVATE TBB::tbb)
