xetune_unit_tests(db-history xetune-db-history)
xetune_benchmark(detection Detection.cpp xetune-db-history CLI11::CLI11 fmt::fmt)
