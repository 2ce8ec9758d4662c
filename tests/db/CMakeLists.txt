xetune_unit_tests(db xetune-db xetune-codegen)
target_compile_definitions(db-tests PRIVATE INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/Inputs")
xetune_benchmark(nearest Nearest.cpp xetune-db xetune-measure fmt::fmt)
xetune_benchmark(ranges Ranges.cpp xetune-db xetune-measure fmt::fmt)
