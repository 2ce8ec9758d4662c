xetune_lit_tests(custom)
xetune_unit_tests(expression xetune-codegen)
