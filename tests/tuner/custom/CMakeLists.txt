xetune_lit_tests(custom)
