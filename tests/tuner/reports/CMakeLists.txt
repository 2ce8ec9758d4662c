xetune_unit_tests(reports xetune-reports)
