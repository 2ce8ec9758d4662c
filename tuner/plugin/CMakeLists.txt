set(declarations ${PROJECT_BINARY_DIR}/generated/xetune/Passes.h.inc)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated/xetune)
add_custom_command(OUTPUT ${declarations}
  COMMAND mlir-tblgen -gen-pass-decls "-I$<JOIN:${MLIR_INCLUDE_DIRS},;-I>"
          ${CMAKE_CURRENT_SOURCE_DIR}/Passes.td -o ${declarations}
  DEPENDS Passes.td COMMAND_EXPAND_LISTS VERBATIM)
install(FILES ${declarations} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/xetune)

# Shared rather than a module, so that a compiler can also link it.
add_library(XetunePlugin SHARED Apply.cpp Choice.cpp Launcher.cpp Lower.cpp Plugin.cpp
  ${declarations})
add_library(Xetune::passes ALIAS XetunePlugin)
xetune_configure(XetunePlugin)
set_target_properties(XetunePlugin PROPERTIES PREFIX "" EXPORT_NAME passes)
target_include_directories(XetunePlugin PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
# TableGen names a parameter that a pass without dialects does not use.
set_source_files_properties(Apply.cpp PROPERTIES COMPILE_OPTIONS -Wno-unused-parameter)
target_link_libraries(XetunePlugin
  PRIVATE xetune-linalg xetune-compiler-key xetune-codegen xetune-db xetune-mlir)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
target_link_options(XetunePlugin PRIVATE
  "LINKER:--version-script=${exports}" LINKER:--no-undefined)
set_target_properties(XetunePlugin PROPERTIES LINK_DEPENDS ${exports})
