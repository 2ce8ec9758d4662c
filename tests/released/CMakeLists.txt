# Programs written against the released libraries.
foreach(language c cpp)
  xetune_executable(released-${language} Inputs/client.${language})
  target_link_libraries(released-${language} PRIVATE Xetune::lookup)
endforeach()
xetune_executable(released-launch Inputs/launch.c)
# Level Zero's functions come from whichever loader the test puts first.
target_link_libraries(released-launch PRIVATE Xetune::runtime ze_loader)

xetune_lit_tests(released)
