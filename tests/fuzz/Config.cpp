// The database's quick reader of configs, against the JSON library.
#include "db/storage/Columns.h"
#include "tests/fuzz/Fuzz.h"

static void parse(const std::string &input) {
  using namespace xetune;
  std::optional<Config> quick = parseFlatConfig(input);
  Json json = Json::parse(input, nullptr, false);
  if (quick && !json.is_discarded() && *quick != json.get<Config>())
    throw std::logic_error("the two readers disagree");
}
