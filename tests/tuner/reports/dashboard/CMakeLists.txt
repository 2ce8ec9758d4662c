xetune_benchmark(dashboard Dashboard.cpp xetune-reports fmt::fmt)
xetune_unit_tests(dashboard xetune-reports xetune-codegen)

# Debian's Selenium belongs to the system's Python, which need not be on PATH.
find_program(XETUNE_SYSTEM_PYTHON python3 REQUIRED HINTS /usr/bin)
foreach(name browser history ranges usability)
  add_test(NAME dashboard-${name} COMMAND ${XETUNE_SYSTEM_PYTHON} -B
    ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py -v)
  set_property(TEST dashboard-${name} PROPERTY TIMEOUT 900)
  set_property(TEST dashboard-${name} PROPERTY ENVIRONMENT
    "XETUNE=$<TARGET_FILE:xetune>"
    "STAND_IN=${PROJECT_BINARY_DIR}/lib/ze-stand-in"
    "XETUNE_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache"
    "SCREENSHOTS=${PROJECT_BINARY_DIR}/screenshots")
endforeach()
