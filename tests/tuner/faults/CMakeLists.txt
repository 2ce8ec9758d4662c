find_package(Python3 REQUIRED COMPONENTS Interpreter)

# Runs <name>_test.py, under the command in the further arguments if any.
function(xetune_fault_test name)
  add_test(NAME faults-${name} COMMAND ${ARGN} ${Python3_EXECUTABLE} -B
    ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py -v)
  set_tests_properties(faults-${name} PROPERTIES TIMEOUT 1800 SKIP_RETURN_CODE 77
    ENVIRONMENT BUILD=${PROJECT_BINARY_DIR})
endfunction()

add_library(ForkFaults MODULE Inputs/ForkFaults.c)
set_target_properties(ForkFaults PROPERTIES PREFIX "")

xetune_fault_test(compilers)
xetune_fault_test(gpus)
xetune_fault_test(kills)
xetune_fault_test(sharing)
xetune_fault_test(upgrades)
xetune_fault_test(workers)
xetune_fault_test(disk ${CMAKE_CURRENT_SOURCE_DIR}/Inputs/isolated)
xetune_fault_test(slurm ${CMAKE_CURRENT_SOURCE_DIR}/Inputs/isolated)
