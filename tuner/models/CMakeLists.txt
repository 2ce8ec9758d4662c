file(GLOB sources CONFIGURE_DEPENDS *.cpp)
xetune_library(xetune-models ${sources})
target_link_libraries(xetune-models PUBLIC xetune-db
  PRIVATE xetune-codegen xetune-linalg xetune-statistics)
target_compile_options(xetune-models PRIVATE -O1)
