file(GLOB sources CONFIGURE_DEPENDS *.cpp)
xetune_library(xetune-input ${sources})
target_link_libraries(xetune-input PUBLIC xetune-measure xetune-formats)
xetune_precompile(xetune-input ${XETUNE_COMMON_HEADERS} <nlohmann/json.hpp>)
