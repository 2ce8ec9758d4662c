xetune_lit_tests(python)
