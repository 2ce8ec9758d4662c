pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET GLOBAL libpcre2-8)
xetune_embed(models/Architectures.inc ${CMAKE_CURRENT_SOURCE_DIR}/architectures.jsonc)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
xetune_library(xetune-models ${sources} ${PROJECT_BINARY_DIR}/generated/models/Architectures.inc)
target_link_libraries(xetune-models PUBLIC xetune-db
  PRIVATE xetune-codegen xetune-linalg PkgConfig::pcre2)
target_compile_options(xetune-models PRIVATE -O1)
