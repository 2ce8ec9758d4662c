xetune_unit_tests(space xetune-space)
xetune_benchmark(enumerate Enumerate.cpp xetune-space benchmark::benchmark_main)
xetune_benchmark(model CostModel.cpp xetune-space xetune-statistics)
xetune_benchmark(serving Serving.cpp xetune-space xetune-statistics)
