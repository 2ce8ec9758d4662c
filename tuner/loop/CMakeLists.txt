xetune_library(xetune-loop ProblemSearch.cpp Schedule.cpp Sweep.cpp)
target_link_libraries(xetune-loop PUBLIC xetune-input xetune-search xetune-worker
  PRIVATE TBB::tbb)
