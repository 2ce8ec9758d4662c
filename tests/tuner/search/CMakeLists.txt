xetune_unit_tests(search xetune-search Eigen3::Eigen)
xetune_lit_tests(replay)

xetune_benchmark(search SearchBench.cpp xetune-formats fmt::fmt)
xetune_benchmark(search-cost SearchCostBench.cpp xetune-search fmt::fmt)
xetune_benchmark(noise NoiseBench.cpp xetune-formats fmt::fmt)
xetune_benchmark(transfer TransferBench.cpp xetune-search xetune-db fmt::fmt)
