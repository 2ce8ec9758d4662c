add_library(xetune-lookup SHARED CInterface.cpp Tunings.cpp)
add_library(Xetune::lookup ALIAS xetune-lookup)
xetune_configure(xetune-lookup)
set_target_properties(xetune-lookup PROPERTIES
  EXPORT_NAME lookup VERSION ${PROJECT_VERSION} SOVERSION 0)
target_include_directories(xetune-lookup PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(xetune-lookup PRIVATE xetune-db)
# What comes from the static libraries is no part of the interface.
target_link_options(xetune-lookup PRIVATE
  LINKER:--exclude-libs,ALL LINKER:--no-undefined)
