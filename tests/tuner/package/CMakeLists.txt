xetune_lit_tests(package)
