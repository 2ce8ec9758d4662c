xetune_executable(target-table ${PROJECT_SOURCE_DIR}/cmake/TargetTable.cpp)
target_link_libraries(target-table PRIVATE yaml-cpp)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated/space)
set(tables "")
foreach(name Architectures Targets)
  string(TOLOWER ${name} folder)
  file(GLOB inputs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/${folder}/*.yaml)
  set(table ${PROJECT_BINARY_DIR}/generated/space/${name}.inc)
  add_custom_command(OUTPUT ${table}
    COMMAND target-table ${table} ${inputs}
    DEPENDS target-table ${inputs}
    VERBATIM)
  list(APPEND tables ${table})
endforeach()

# All that may shape a kernel counts towards the lowering's version. What only
# chooses among configs does not, so that trials outlive a change to it.
file(GLOB_RECURSE lowering CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/codegen/*.cpp ${PROJECT_SOURCE_DIR}/codegen/*.h *.cpp *.h)
file(GLOB choosing CONFIGURE_DEPENDS */*Bound.cpp */*Knobs.cpp */*Rules.cpp */*Work.cpp
  BlockBuilder.cpp CostModel.cpp Counted.cpp Explain.cpp Likeliest.cpp Prediction.cpp
  RangeModel.cpp Ranking.cpp Shortlists.cpp Space.cpp SpaceBuilder.cpp)
list(REMOVE_ITEM lowering ${choosing})
file(GLOB_RECURSE verifier CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/measure/*.cpp ${PROJECT_SOURCE_DIR}/measure/*.h)
set(versions ${PROJECT_BINARY_DIR}/generated/space/Versions.inc)
add_custom_command(OUTPUT ${versions}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${versions}
          "-DLOWERING=${lowering}" "-DVERIFIER=${verifier}"
          -DVERSION=${PROJECT_VERSION} -DLLVM_VERSION=${LLVM_PACKAGE_VERSION}
          -P ${PROJECT_SOURCE_DIR}/cmake/Version.cmake
  DEPENDS ${lowering} ${verifier} ${PROJECT_SOURCE_DIR}/cmake/Version.cmake
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
xetune_library(xetune-space ${sources} ${tables} ${versions})
# Lets square roots and roundings in the cost model be single instructions.
target_compile_options(xetune-space PRIVATE -fno-math-errno -msse4.1 -O3)
