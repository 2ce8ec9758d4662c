xetune_lit_tests(tiled)
