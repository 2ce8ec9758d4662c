file(GLOB sources CONFIGURE_DEPENDS *.cpp)
xetune_library(xetune-formats ${sources})
target_link_libraries(xetune-formats
  PUBLIC xetune-db xetune-search
  PRIVATE date::date xetune-bundle xetune-codegen)
