# libFuzzer comes with Clang.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  return()
endif()

# Builds build/bin/fuzz-<name> from a harness and instrumented copies of SOURCES.
# The test is a short run from the seeds; scripts/fuzz makes a long one.
function(xetune_fuzzer name harness)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;LIBRARIES")
  list(TRANSFORM arg_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/)
  xetune_executable(fuzz-${name} ${harness} ${arg_SOURCES})
  set(flags -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(fuzz-${name} PRIVATE ${flags} -O1 -gline-tables-only)
  target_link_options(fuzz-${name} PRIVATE ${flags})
  target_link_libraries(fuzz-${name} PRIVATE ${arg_LIBRARIES})
  add_test(NAME fuzz-${name} COMMAND ${PROJECT_SOURCE_DIR}/scripts/fuzz ${name}
    -runs=2000 -seed=1)
  set_tests_properties(fuzz-${name} PROPERTIES ENVIRONMENT BUILD=${PROJECT_BINARY_DIR})
endfunction()

xetune_fuzzer(csv Csv.cpp
  SOURCES tuner/formats/InputFile.cpp tuner/formats/Table.cpp tuner/formats/JsonReader.cpp
          tuner/formats/RecordedRows.cpp tuner/formats/RecordedSpace.cpp
          tuner/formats/KernelTuner.cpp space/Text.cpp
  LIBRARIES xetune-formats)
xetune_fuzzer(config Config.cpp SOURCES db/storage/Columns.cpp LIBRARIES xetune-db)
xetune_fuzzer(import Import.cpp
  SOURCES tuner/formats/Format.cpp tuner/formats/Lighthouse.cpp
          tuner/formats/RecordJson.cpp tuner/formats/Csv.cpp tuner/formats/Cells.cpp
          tuner/formats/T4.cpp db/encoding/Json.cpp space/Family.cpp
  LIBRARIES xetune-formats)
xetune_fuzzer(template Template.cpp
  SOURCES codegen/custom/Expression.cpp codegen/custom/ExpressionParser.cpp
          codegen/custom/Schedule.cpp codegen/custom/Screen.cpp codegen/Tokens.cpp
  LIBRARIES xetune-space xetune-llvm)
xetune_fuzzer(time Time.cpp SOURCES tuner/formats/Timestamp.cpp LIBRARIES xetune-space date::date)
xetune_fuzzer(builtins Builtins.cpp SOURCES codegen/compiler/Builtins.cpp
  codegen/compiler/SpirvModule.cpp LIBRARIES xetune-space xetune-llvm SPIRV-Tools-static)
xetune_fuzzer(spirv Spirv.cpp SOURCES codegen/compiler/SpirvModule.cpp
  LIBRARIES xetune-space SPIRV-Tools-static)
xetune_fuzzer(manifest Manifest.cpp SOURCES runtime/bundle/Manifest.cpp space/Extent.cpp
  LIBRARIES xetune-gpu nlohmann_json::nlohmann_json)
xetune_fuzzer(model Model.cpp
  SOURCES tuner/models/Checkpoint.cpp tuner/models/Decoder.cpp tuner/models/DecoderAttention.cpp
          tuner/models/Encoder.cpp tuner/models/ForwardPass.cpp tuner/models/ModelConfig.cpp
          tuner/models/ModelFiles.cpp tuner/models/NamePatterns.cpp tuner/models/Quantization.cpp
          tuner/models/QuantizationMethods.cpp tuner/models/LayerLists.cpp tuner/models/KeyCache.cpp
  LIBRARIES xetune-models xetune-llvm PkgConfig::pcre2)
xetune_fuzzer(npy Npy.cpp SOURCES measure/Npy.cpp LIBRARIES xetune-measure)
xetune_fuzzer(problems Problems.cpp
  SOURCES tuner/input/Problems.cpp tuner/input/ProblemsCsv.cpp db/encoding/Yaml.cpp
          db/encoding/YamlLimits.cpp space/Family.cpp
  LIBRARIES xetune-input)
set(primitives tuner/models/Primitive.cpp tuner/models/OneDnn.cpp tuner/models/OneDnnProducts.cpp)
xetune_fuzzer(onednn VerboseLog.cpp
  SOURCES tuner/models/VerboseLog.cpp tuner/models/GraphAttention.cpp ${primitives}
  LIBRARIES xetune-models xetune-llvm)
xetune_fuzzer(benchdnn Benchdnn.cpp
  SOURCES tuner/models/Benchdnn.cpp tuner/models/BatchFile.cpp ${primitives}
  LIBRARIES xetune-models xetune-llvm)
xetune_fuzzer(sim Sim.cpp
  SOURCES measure/sim/Parser.cpp measure/sim/MessageParser.cpp measure/sim/Module.cpp
          measure/sim/Thread.cpp measure/sim/Arithmetic.cpp measure/sim/Lanes.cpp
          measure/sim/Messages.cpp measure/sim/Matrices.cpp measure/sim/Compute.cpp
          measure/sim/OperandParser.cpp measure/emulator/Memory.cpp
          codegen/compiler/intel/Zebin.cpp
  LIBRARIES xetune-sim yaml-cpp)
