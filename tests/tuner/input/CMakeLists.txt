xetune_unit_tests(input xetune-input)
