xetune_library(xetune-worker Evaluator.cpp Interrupt.cpp Process.cpp Serve.cpp)
target_link_libraries(xetune-worker PUBLIC xetune-measure xetune-db PRIVATE TBB::tbb)
