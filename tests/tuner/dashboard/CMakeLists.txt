xetune_benchmark(dashboard Dashboard.cpp xetune-dashboard fmt::fmt)
xetune_unit_tests(dashboard xetune-dashboard xetune-codegen)

# Debian's Selenium belongs to the system's Python, which need not be on PATH.
find_program(XETUNE_SYSTEM_PYTHON python3 REQUIRED HINTS /usr/bin)
add_test(NAME dashboard-browser COMMAND ${XETUNE_SYSTEM_PYTHON} -B
  ${CMAKE_CURRENT_SOURCE_DIR}/browser_test.py -v)
set_tests_properties(dashboard-browser PROPERTIES TIMEOUT 900 ENVIRONMENT
  "XETUNE=$<TARGET_FILE:xetune>;SCREENSHOTS=${PROJECT_BINARY_DIR}/screenshots")
