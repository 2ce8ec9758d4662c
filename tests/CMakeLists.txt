find_package(GTest REQUIRED CONFIG)
find_package(rapidcheck REQUIRED CONFIG)
find_program(XETUNE_LIT lit REQUIRED HINTS ${LLVM_TOOLS_BINARY_DIR})

# Builds every *Test.cpp in the current folder into one program, with those of
# the subfolders that have no list of their own.
function(xetune_unit_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *Test.cpp)
  file(GLOB nested CONFIGURE_DEPENDS */*Test.cpp)
  foreach(source IN LISTS nested)
    cmake_path(GET source PARENT_PATH folder)
    if(NOT EXISTS ${folder}/CMakeLists.txt)
      list(APPEND sources ${source})
    endif()
  endforeach()
  xetune_executable(${name}-tests ${sources})
  target_link_libraries(${name}-tests PRIVATE ${ARGN} GTest::gmock_main rapidcheck)
  # Tests compile in half the time unoptimized, and the work is in the libraries.
  target_compile_options(${name}-tests PRIVATE -O0)
  xetune_precompile(${name}-tests <gmock/gmock.h> <gtest/gtest.h>)
  add_test(NAME ${name} COMMAND ${name}-tests)
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT
    "RC_PARAMS=seed=1;XETUNE_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")
endfunction()

# Builds tests/bench/<source> as build/bin/bench-<name>.
function(xetune_benchmark name source)
  xetune_executable(bench-${name} ${PROJECT_SOURCE_DIR}/tests/bench/${source})
  target_link_libraries(bench-${name} PRIVATE ${ARGN})
endfunction()

# Runs the .mlir, .ll and .test files of the current folder under lit.
function(xetune_lit_tests name)
  add_test(NAME ${name} COMMAND ${XETUNE_LIT} -v -j 1 ${CMAKE_CURRENT_SOURCE_DIR}
    --param build=${PROJECT_BINARY_DIR} --param llvm=${LLVM_TOOLS_BINARY_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 1800)
endfunction()

file(GLOB_RECURSE lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  # A folder that declares a project is a test's input, not a test.
  file(STRINGS ${list} declared REGEX "^project")
  if(NOT declared AND NOT folder STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    add_subdirectory(${folder})
  endif()
endforeach()
