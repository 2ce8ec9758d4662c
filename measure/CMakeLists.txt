xetune_library(xetune-statistics Statistics.cpp)
