xetune_library(xetune-linalg
  Buffers.cpp
  Contraction.cpp
  Elementwise.cpp
  Epilogue.cpp
  Extract.cpp
  Match.cpp
  Matmuls.cpp
  SingleOps.cpp
  View.cpp)
target_link_libraries(xetune-linalg PUBLIC xetune-space PRIVATE xetune-mlir)
xetune_precompile(xetune-linalg Dialects.h)
