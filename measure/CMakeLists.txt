xetune_library(xetune-statistics Statistics.cpp)

xetune_library(xetune-measure
  Buffer.cpp
  Device.cpp
  Npy.cpp
  Verifier.cpp
  cpu/BlockAccess.cpp
  cpu/CpuDevice.cpp
  cpu/Dpas.cpp
  cpu/Phases.cpp
  cpu/Subgroup.cpp
  cpu/Timing.cpp
  opencl/Discovery.cpp
  opencl/Emulation.cpp
  opencl/OpenClDevice.cpp
  reference/MatmulReference.cpp
  reference/Reference.cpp)
target_link_libraries(xetune-measure
  PUBLIC xetune-codegen xetune-statistics
  PRIVATE OpenCL::OpenCL TBB::tbb Eigen3::Eigen benchmark::benchmark)
