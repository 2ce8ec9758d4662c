file(GLOB migrations CONFIGURE_DEPENDS storage/migrations/*.sql)
xetune_embed(db/Migrations.inc ${migrations})

file(GLOB sources CONFIGURE_DEPENDS encoding/*.cpp lookup/*.cpp storage/*.cpp)
xetune_library(xetune-db ${sources}
  ${PROJECT_BINARY_DIR}/generated/db/Migrations.inc)
target_link_libraries(xetune-db
  PUBLIC xetune-space nlohmann_json::nlohmann_json yaml-cpp
  PRIVATE SQLite::SQLite3 date::date)

add_subdirectory(api)
add_subdirectory(history)
