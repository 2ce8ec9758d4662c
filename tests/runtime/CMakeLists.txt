# Tests put this folder first in LD_LIBRARY_PATH.
add_library(ze-stand-in MODULE stand-ins/LevelZero.cpp stand-ins/CpuModule.cpp)
set_target_properties(ze-stand-in PROPERTIES OUTPUT_NAME ze_loader SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ze-stand-in)
add_library(OpenClStandIn MODULE stand-ins/OpenCl.cpp)
add_library(Unblock MODULE Unblock.cpp)
set_target_properties(OpenClStandIn Unblock PROPERTIES PREFIX "")
foreach(target ze-stand-in OpenClStandIn Unblock)
  xetune_configure(${target})
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
endforeach()
target_link_libraries(ze-stand-in PRIVATE xetune-measure)
target_link_libraries(OpenClStandIn PRIVATE xetune-measure OpenCL::OpenCL)

xetune_executable(real-driver-tests RealDriver.cpp)
target_link_libraries(real-driver-tests PRIVATE xetune-loop GTest::gmock)
target_compile_options(real-driver-tests PRIVATE -O0)

find_library(LevelZero_LIBRARY ze_loader REQUIRED)
xetune_executable(real-memory-tests RealMemory.cpp)
target_link_libraries(real-memory-tests PRIVATE
  Xetune::runtime GTest::gmock ${LevelZero_LIBRARY} OpenCL::OpenCL)
target_compile_options(real-memory-tests PRIVATE -O0)

xetune_unit_tests(manifest Xetune::runtime xetune-bundle)
target_compile_definitions(manifest-tests PRIVATE
  XETUNE_RELEASED_BUNDLE="${PROJECT_SOURCE_DIR}/tests/released/Inputs/format1.xtb")

xetune_executable(runtime-client Client.cpp)
target_link_libraries(runtime-client PRIVATE Xetune::runtime GTest::gmock_main ${CMAKE_DL_LIBS})
target_compile_options(runtime-client PRIVATE -O0)
xetune_benchmark(load Load.cpp xetune-measure)
xetune_benchmark(bundle  Bundle.cpp xetune-bundle benchmark::benchmark)
xetune_benchmark(launch Launch.cpp Xetune::runtime benchmark::benchmark ${LevelZero_LIBRARY})
set_target_properties(bench-launch PROPERTIES ENABLE_EXPORTS ON)

xetune_lit_tests(runtime)
