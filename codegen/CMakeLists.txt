# The files that include MLIR, which share one precompiled header.
file(GLOB lowering CONFIGURE_DEPENDS compiler/Lowering.cpp compiler/distribution/*.cpp
  compiler/passes/*.cpp custom/inspect/*.cpp kernels/*.cpp kernels/*/*.cpp)
add_library(xetune-lowering OBJECT ${lowering})
xetune_configure(xetune-lowering)
target_link_libraries(xetune-lowering PRIVATE xetune-mlir)

set(resident ${CMAKE_CURRENT_SOURCE_DIR}/compiler/intel/resident/Main.cpp)
xetune_executable(xetune-ocloc ${resident})
# A sanitizer's run time does not fit the C library that it runs under.
target_compile_options(xetune-ocloc PRIVATE -fno-sanitize=all)
target_link_options(xetune-ocloc PRIVATE -fno-sanitize=all)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${lowering} ${resident})
xetune_library(xetune-codegen $<TARGET_OBJECTS:xetune-lowering> ${sources})
target_link_libraries(xetune-codegen
  PUBLIC xetune-space xetune-llvm
  PRIVATE xetune-mlir SPIRV-Tools-static nlohmann_json::nlohmann_json yaml-cpp)
add_dependencies(xetune-codegen xetune-ocloc)
