file(GLOB sources CONFIGURE_DEPENDS *.cpp)
xetune_library(xetune-linalg ${sources})
target_link_libraries(xetune-linalg PUBLIC xetune-space PRIVATE xetune-mlir)
