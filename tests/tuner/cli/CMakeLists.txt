xetune_lit_tests(cli)
