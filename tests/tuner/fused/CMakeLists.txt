xetune_lit_tests(fused)
