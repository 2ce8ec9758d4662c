xetune_lit_tests(compilers)
