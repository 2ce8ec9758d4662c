// A model's folder. The input is config.json, and after each NUL byte the next
// of the files below. The safetensors header gets its length in front.
#include "tests/fuzz/Fuzz.h"
#include "tuner/models/HuggingFace.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/VirtualFileSystem.h"

static void parse(const std::string &input) {
  auto [config, rest] = llvm::StringRef(input).split('\0');
  llvm::vfs::InMemoryFileSystem files;
  auto add = [&](llvm::StringRef name, const std::string &text) {
    files.addFile("/model/" + name, 0,
                  llvm::MemoryBuffer::getMemBufferCopy(text));
  };
  add("config.json", config.str());
  for (llvm::StringRef name : {"a.safetensors", "model.safetensors.index.json",
                               "hf_quant_config.json", "b.safetensors"}) {
    llvm::StringRef text;
    std::tie(text, rest) = name == "b.safetensors"
                               ? std::pair(rest, llvm::StringRef())
                               : rest.split('\0');
    uint64_t length = text.size();
    if (!text.empty())
      add(name, std::string(reinterpret_cast<char *>(&length),
                            name == "a.safetensors" ? sizeof length : 0) +
                    text.str());
  }
  xetune::Extraction all;
  xetune::readHuggingFace("/model/config.json", config, files,
                          {.pageSize = input.size() % 4 < 2 ? 0 : 16,
                           .tensorParallel = 1 + int64_t(input.size() % 2)},
                          all);
  all.notes();
}
