file(GLOB sources CONFIGURE_DEPENDS *.cpp)
xetune_library(xetune-db-history ${sources})
target_link_libraries(xetune-db-history PUBLIC xetune-db PRIVATE Boost::headers)
