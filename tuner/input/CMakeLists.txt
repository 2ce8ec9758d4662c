xetune_library(xetune-input Problems.cpp RunFile.cpp Yaml.cpp)
target_link_libraries(xetune-input PUBLIC xetune-db xetune-search yaml-cpp)
