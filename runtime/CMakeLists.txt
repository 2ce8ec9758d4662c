file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
xetune_library(xetune-gpu ${sources})
# Only the APIs' headers are needed to build. Their libraries are loaded on use.
target_include_directories(xetune-gpu SYSTEM PRIVATE
  ${LevelZero_INCLUDE_DIR} ${OpenCL_INCLUDE_DIRS})
target_link_libraries(xetune-gpu PRIVATE ${CMAKE_DL_LIBS})
