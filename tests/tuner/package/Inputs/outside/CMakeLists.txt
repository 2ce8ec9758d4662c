# The test adds the examples of docs/compile-time.md to this folder.
cmake_minimum_required(VERSION 3.25)
project(outside C CXX)

add_executable(my-compiler example.cpp)
include(example.cmake)

add_executable(from-c example.c)
set_target_properties(from-c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(from-c PRIVATE Xetune::lookup)

find_package(MLIR 22.1 REQUIRED CONFIG)
add_executable(my-opt Opt.cpp)
target_include_directories(my-opt SYSTEM PRIVATE ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_link_libraries(my-opt PRIVATE Xetune::passes MLIR LLVM)
