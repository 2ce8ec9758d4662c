xetune_benchmark(detection Detection.cpp xetune-db CLI11::CLI11 fmt::fmt)
xetune_unit_tests(history xetune-history)
xetune_lit_tests(history-commands)
