xetune_unit_tests(measure xetune-measure)
xetune_benchmark(cpu CpuDevice.cpp xetune-measure)

add_library(GpuStandIn MODULE GpuStandIn.cpp)
xetune_configure(GpuStandIn)
set_target_properties(GpuStandIn PROPERTIES PREFIX "")
target_link_libraries(GpuStandIn PRIVATE xetune-measure OpenCL::OpenCL ${CMAKE_DL_LIBS})
