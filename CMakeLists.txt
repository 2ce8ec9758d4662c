cmake_minimum_required(VERSION 3.25)
project(xetune VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Autotuner for Intel GPU kernels in MLIR's XeGPU dialect")

option(XETUNE_WERROR "Treat compiler warnings as errors" OFF)
# By default there are tests only where their libraries are installed.
find_package(rapidcheck QUIET CONFIG)
option(XETUNE_TESTS "Build the tests and benchmarks" ${rapidcheck_FOUND})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# By default, precompiled headers count as the system's, and get no warnings.
set(CMAKE_PCH_PROLOGUE "")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(space)
add_subdirectory(runtime)
add_subdirectory(codegen)
add_subdirectory(measure)
add_subdirectory(db)
add_subdirectory(tuner)
add_subdirectory(python)

include(cmake/Precompile.cmake)
include(cmake/Install.cmake)

if(XETUNE_TESTS)
  find_package(OpenCL REQUIRED)
  enable_testing()
  add_subdirectory(tests)
endif()
