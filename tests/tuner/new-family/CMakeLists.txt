# Builds the program with the example of docs/adding-a-family.md. The page's
# copies of the three lists take the place of those in the libraries.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(page ${PROJECT_SOURCE_DIR}/docs/adding-a-family.md)
set(lists space/Families.cpp codegen/kernels/Generate.cpp measure/reference/Reference.cpp)
set(sources ${lists}
  space/tiled/Transpose2dFamily.cpp measure/reference/Transpose2dReference.cpp)
list(TRANSFORM lists PREPEND ${PROJECT_SOURCE_DIR}/)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
add_custom_command(OUTPUT ${sources}
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/Inputs/follow.py ${page} ${PROJECT_SOURCE_DIR}
  DEPENDS Inputs/follow.py ${page} ${lists}
  VERBATIM)

xetune_executable(xetune-with-family ${sources} $<TARGET_OBJECTS:xetune>)
target_compile_options(xetune-with-family PRIVATE -O0)
get_target_property(libraries xetune LINK_LIBRARIES)
target_link_libraries(xetune-with-family PRIVATE ${libraries})
add_dependencies(xetune-with-family xetune)

xetune_lit_tests(new-family)
