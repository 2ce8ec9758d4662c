xetune_benchmark(lookup Lookup.cpp Xetune::lookup xetune-db benchmark::benchmark)
xetune_unit_tests(api Xetune::lookup xetune-db)
