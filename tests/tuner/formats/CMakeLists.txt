xetune_unit_tests(formats xetune-formats)
xetune_lit_tests(formats-commands)
