xetune_unit_tests(history xetune-history)
xetune_lit_tests(history-commands)
