# The files that include MLIR, which share one precompiled header.
file(GLOB lowering CONFIGURE_DEPENDS
  compiler/Lowering.cpp compiler/passes/*.cpp custom/inspect/*.cpp)
add_library(xetune-lowering OBJECT ${lowering})
xetune_configure(xetune-lowering)
target_link_libraries(xetune-lowering PRIVATE xetune-mlir)
xetune_precompile(xetune-lowering compiler/passes/Dialects.h)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${lowering})
xetune_library(xetune-codegen $<TARGET_OBJECTS:xetune-lowering> ${sources})
target_link_libraries(xetune-codegen
  PUBLIC xetune-space xetune-llvm
  PRIVATE xetune-mlir SPIRV-Tools-static nlohmann_json::nlohmann_json yaml-cpp)
xetune_precompile(xetune-codegen ${XETUNE_COMMON_HEADERS})
