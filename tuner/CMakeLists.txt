file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp)
xetune_executable(xetune ${commands})
target_link_libraries(xetune PRIVATE CLI11::CLI11 fmt::fmt TBB::tbb)
# The Python package looks up through this, and must agree with the program.
add_dependencies(xetune xetune-lookup)
# Nothing here is hot, and CLI11 is slow to optimize.
target_compile_options(xetune PRIVATE -O0)
# Of the copies of a template, the linker keeps the first. The commands' copies of
# std::map and of the JSON library are unoptimized, so the hot libraries go first.
target_link_options(xetune PRIVATE LINKER:--whole-archive $<TARGET_FILE:xetune-formats>
  $<TARGET_FILE:xetune-db> $<TARGET_FILE:xetune-space> LINKER:--no-whole-archive)

# Each other folder is a library of the program, but for the plugin's module.
file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
  if(TARGET xetune-${folder})
    target_link_libraries(xetune PRIVATE xetune-${folder})
  endif()
endforeach()

# These spend their time waiting for workers, and build faster unoptimized.
foreach(target xetune-history xetune-loop xetune-worker)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
