# Copies the package into the build folder, where it finds the program beside it.
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} xetune/*.py xetune/py.typed)
foreach(file IN LISTS files)
  add_custom_command(OUTPUT ${file} DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${file}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${file})
endforeach()
list(TRANSFORM files PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
add_custom_target(xetune-python DEPENDS ${files})
add_dependencies(xetune xetune-python)
