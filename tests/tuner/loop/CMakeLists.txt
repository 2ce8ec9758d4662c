xetune_unit_tests(loop xetune-loop)
