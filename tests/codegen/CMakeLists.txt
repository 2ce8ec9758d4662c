xetune_unit_tests(codegen xetune-codegen xetune-mlir)
xetune_benchmark(compile Compile.cpp xetune-codegen)

# Lets mlir-opt and opt run each workaround on its own.
add_library(XetuneWorkarounds MODULE compiler/Workarounds.cpp)
xetune_configure(XetuneWorkarounds)
set_target_properties(XetuneWorkarounds PROPERTIES PREFIX "")
target_compile_options(XetuneWorkarounds PRIVATE -O0)
target_link_libraries(XetuneWorkarounds PRIVATE xetune-codegen xetune-mlir)
xetune_lit_tests(codegen-passes)
