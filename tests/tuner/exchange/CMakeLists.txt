xetune_unit_tests(exchange xetune-exchange)
xetune_lit_tests(exchange-commands)
