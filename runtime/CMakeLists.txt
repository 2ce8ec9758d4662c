file(GLOB sources CONFIGURE_DEPENDS *.cpp opencl/*.cpp ze/*.cpp)
xetune_library(xetune-gpu ${sources})
# Only the APIs' headers are needed to build. Their libraries are loaded on use.
target_include_directories(xetune-gpu SYSTEM PRIVATE
  ${LevelZero_INCLUDE_DIR} ${OpenCL_INCLUDE_DIRS})
target_link_libraries(xetune-gpu PUBLIC xetune-space PRIVATE ${CMAKE_DL_LIBS})

file(GLOB sources CONFIGURE_DEPENDS bundle/*.cpp)
xetune_library(xetune-bundle ${sources})
target_link_libraries(xetune-bundle
  PUBLIC xetune-gpu nlohmann_json::nlohmann_json PRIVATE PkgConfig::minizip)

add_library(xetune-runtime SHARED api/CInterface.cpp)
add_library(Xetune::runtime ALIAS xetune-runtime)
xetune_configure(xetune-runtime)
set_target_properties(xetune-runtime PROPERTIES
  EXPORT_NAME runtime VERSION ${PROJECT_VERSION} SOVERSION 0)
target_include_directories(xetune-runtime PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/api/include>)
target_link_libraries(xetune-runtime PRIVATE xetune-bundle)
# What comes from the static libraries is no part of the interface.
target_link_options(xetune-runtime PRIVATE
  LINKER:--exclude-libs,ALL LINKER:--no-undefined)
