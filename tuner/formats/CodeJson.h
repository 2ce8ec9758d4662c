// A kernel's code in JSON, for exports and between workers.
#pragma once

#include "db/encoding/Json.h"

namespace xetune {

/// Gives the parts their hash.
Code makeCode(std::string interface, std::string spirv, std::string native);
/// Throws `InputError` unless the code still has its hash.
void checkIntact(const Code &code);

/// The binaries are in Base64. Reading checks the hash.
void to_json(Json &out, const Code &code);
void from_json(const Json &in, Code &code);

} // namespace xetune
