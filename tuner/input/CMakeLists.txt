# Apart, since the plugin needs nothing else of this folder.
xetune_library(xetune-compiler-key CompilerKey.cpp)
target_link_libraries(xetune-compiler-key PUBLIC xetune-codegen xetune-db)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/CompilerKey.cpp$")
xetune_library(xetune-input ${sources})
target_link_libraries(xetune-input
  PUBLIC xetune-compiler-key xetune-measure xetune-formats)
