xetune_library(xetune-exchange
  Exchange.cpp
  Export.cpp
  IsoTime.cpp
  Lighthouse.cpp
  RecordJson.cpp
  Spreadsheet.cpp
  T4.cpp)
target_link_libraries(xetune-exchange
  PUBLIC xetune-db
  PRIVATE xetune-llvm xetune-search xetune-statistics)
xetune_precompile(xetune-exchange <nlohmann/json.hpp>)
