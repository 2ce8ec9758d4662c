# Shared rather than a module, so that a compiler can also link it.
add_library(XetunePlugin SHARED Apply.cpp Choice.cpp Launcher.cpp Lower.cpp Plugin.cpp)
add_library(Xetune::passes ALIAS XetunePlugin)
xetune_configure(XetunePlugin)
set_target_properties(XetunePlugin PROPERTIES PREFIX "" EXPORT_NAME passes)
target_include_directories(XetunePlugin PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(XetunePlugin
  PRIVATE xetune-linalg xetune-compiler-key xetune-codegen xetune-db xetune-mlir)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
target_link_options(XetunePlugin PRIVATE
  "LINKER:--version-script=${exports}" LINKER:--no-undefined)
set_target_properties(XetunePlugin PROPERTIES LINK_DEPENDS ${exports})

# A precompiled header serves only files that have the same definitions.
set_target_properties(XetunePlugin PROPERTIES DEFINE_SYMBOL "")
target_precompile_headers(XetunePlugin REUSE_FROM xetune-linalg)
