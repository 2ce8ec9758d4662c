#include "tuner/models/HuggingFace.h"

#include "space/Text.h"
#include "tuner/models/ForwardPass.h"

#include <filesystem>

namespace xetune {

void readHuggingFace(const std::string &path, std::string_view text,
                     llvm::vfs::FileSystem &files,
                     const ExtractOptions &options, Extraction &all) try {
  ModelConfig config(parseObject(text, kConfigLimits), all);
  // A config of another name may lie among other models' files.
  ModelFolder folder;
  if (std::filesystem::path own = path; own.filename() == "config.json")
    folder = {files, own.replace_filename(".")};
  ForwardPass pass(config, text, folder, options, all);
  if (config.flag("encoder"))
    listEncoder(pass);
  else
    listDecoder(pass);
  pass.finish();
  if (folder.has("modules.json"))
    all.passOver("the modules that modules.json puts after the model");
  if (folder.has("adapter_config.json"))
    all.passOver("the adapter of adapter_config.json");
} catch (const InputError &error) {
  throw InputError(cat(path, ": ", error.what()));
}

} // namespace xetune
