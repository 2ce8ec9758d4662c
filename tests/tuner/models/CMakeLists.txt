xetune_lit_tests(models)
