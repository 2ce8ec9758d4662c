# Script mode. See xetune_embed in Targets.cmake.
file(WRITE ${OUTPUT} "")
foreach(input IN LISTS INPUTS)
  cmake_path(GET input FILENAME name)
  file(READ ${input} text)
  file(APPEND ${OUTPUT} "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
