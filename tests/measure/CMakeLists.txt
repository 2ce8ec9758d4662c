xetune_unit_tests(measure xetune-measure xetune-mlir)
target_compile_definitions(measure-tests PRIVATE
  XETUNE_CUSTOM_INPUTS="${PROJECT_SOURCE_DIR}/tests/tuner/custom/Inputs")
xetune_benchmark(cpu CpuDevice.cpp xetune-measure)
xetune_benchmark(mutants Mutants.cpp xetune-loop TBB::tbb)
target_sources(bench-mutants PRIVATE ../bench/Mutations.cpp)
