add_library(xetune-test-runtime MODULE Inputs/Runtime.cpp)
xetune_configure(xetune-test-runtime)
target_link_libraries(xetune-test-runtime PRIVATE xetune-db xetune-measure)

xetune_lit_tests(plugin)
