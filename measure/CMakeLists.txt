xetune_library(xetune-statistics Statistics.cpp)
target_link_libraries(xetune-statistics PRIVATE Boost::headers)

# What runs kernels on the host without MLIR.
file(GLOB emulator CONFIGURE_DEPENDS emulator/*.cpp)
xetune_library(xetune-emulator ${emulator})
target_link_libraries(xetune-emulator PUBLIC xetune-space xetune-llvm PRIVATE TBB::tbb)

file(GLOB sim CONFIGURE_DEPENDS sim/*.cpp)
list(FILTER sim EXCLUDE REGEX "/SimDevice.cpp$")
xetune_library(xetune-sim ${sim})
target_link_libraries(xetune-sim PUBLIC xetune-emulator PRIVATE yaml-cpp)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/Statistics.cpp ${emulator} ${sim})
xetune_library(xetune-measure ${sources})
target_link_libraries(xetune-measure
  PUBLIC xetune-codegen xetune-sim xetune-gpu xetune-statistics
  PRIVATE TBB::tbb Eigen3::Eigen benchmark::benchmark PkgConfig::seccomp)
