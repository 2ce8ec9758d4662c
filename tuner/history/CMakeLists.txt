file(GLOB sources CONFIGURE_DEPENDS *.cpp)
xetune_library(xetune-history ${sources})
target_link_libraries(xetune-history
  PUBLIC xetune-db-history xetune-worker
  PRIVATE xetune-input xetune-codegen)
