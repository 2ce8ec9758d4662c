# Programs written against the released libraries.
foreach(language c cpp)
  xetune_executable(released-${language} Inputs/client.${language})
  target_link_libraries(released-${language} PRIVATE Xetune::lookup)
endforeach()

xetune_lit_tests(released)
