#include "tuner/formats/CodeJson.h"

#include "codegen/compiler/Cache.h"

#include "llvm/Support/Base64.h"

namespace xetune {

static std::string hashOf(const Code &code) {
  return hashOf(Strings{code.interface, code.spirv, code.native});
}

Code makeCode(std::string interface, std::string spirv, std::string native) {
  Code code{.interface = std::move(interface),
            .spirv = std::move(spirv),
            .native = std::move(native)};
  code.hash = hashOf(code);
  return code;
}

void checkIntact(const Code &code) {
  if (code.hash != hashOf(code))
    throw InputError("a kernel's stored code is damaged: it does not have its "
                     "hash; restore a copy, or tune the problem into a new "
                     "database");
}

void to_json(Json &out, const Code &code) {
  out = {{"interface", code.interface},
         {"spirv", llvm::encodeBase64(code.spirv)},
         {"native", llvm::encodeBase64(code.native)},
         {"hash", code.hash}};
}

static std::string decoded(const Json &text) {
  std::vector<char> bytes;
  if (llvm::Error error = llvm::decodeBase64(text.get<std::string>(), bytes))
    throw InputError("a kernel's code is not Base64: " +
                     llvm::toString(std::move(error)));
  return {bytes.begin(), bytes.end()};
}

void from_json(const Json &in, Code &code) {
  code = {.interface = in.at("interface"),
          .spirv = decoded(in.at("spirv")),
          .native = decoded(in.at("native")),
          .hash = in.at("hash")};
  checkIntact(code);
}

} // namespace xetune
