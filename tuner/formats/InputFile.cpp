#include "tuner/formats/InputFile.h"

#include "space/Text.h"

#include <nlohmann/json.hpp>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <unistd.h>
#include <utility>

namespace xetune {

namespace fs = std::filesystem;

constexpr size_t kChunkBytes = size_t{64} << 10;

InputFile::InputFile(std::string name) : path(std::move(name)) {
  std::string opened = path == "-" ? "/dev/stdin" : path;
  source = std::make_unique<std::ifstream>(opened, std::ios::binary);
  if (!*source)
    throw InputError(cat("cannot read ", path, ": ", std::strerror(errno)));
  if (fs::is_directory(opened))
    throw InputError(cat(path, " is a folder; name a file in it"));
  if (!fs::is_regular_file(opened))
    copyToTemporaryFile();
}

InputFile::InputFile(std::string name, const std::string &text)
    : path(std::move(name)),
      source(std::make_unique<std::istringstream>(text)) {}

void InputFile::copyToTemporaryFile() {
  std::string name = fs::temp_directory_path() / "xetune-XXXXXX";
  auto copy = std::make_unique<std::fstream>();
  if (int descriptor = mkstemp(name.data()); descriptor >= 0) {
    copy->open(name, std::ios::in | std::ios::out | std::ios::binary);
    unlink(name.c_str());
    close(descriptor);
  }
  while (copy->is_open() && *copy && readChunk(*source))
    *copy << chunk;
  if (!copy->is_open() || !copy->flush())
    throw MachineError(cat("cannot copy ", path, " to ", name, ": ",
                           std::strerror(errno), "; set TMPDIR"));
  source = std::move(copy);
}

bool InputFile::readChunk(std::istream &from) {
  chunk.resize(kChunkBytes);
  chunk.resize(from.read(chunk.data(), kChunkBytes).gcount());
  if (from.bad())
    throw InputError(cat("cannot read ", path, ": ", std::strerror(errno)));
  size_t nul = chunk.find('\0');
  if (nul == std::string::npos)
    return !chunk.empty();
  if (chunk.starts_with("\x1F\x8B"))
    throw InputError(cat(path, " is compressed; unpack it with gunzip"));
  if (chunk.starts_with("SQLite format 3"))
    throw InputError(cat(path, " is a database; add it with `xetune db merge`, "
                               "or write it out with `xetune db export`"));
  throw error(lineAtCounted + std::count(chunk.data(), &chunk[nul], '\n'),
              "this is UTF-16, a workbook or other binary data, since it has a "
              "NUL byte; save it as UTF-8 text");
}

InputFile::int_type InputFile::underflow() {
  line();
  do {
    setg(nullptr, nullptr, nullptr);
    counted = 0;
    if (!readChunk(*source))
      return traits_type::eof();
    if (afterCarriageReturn || chunk.find('\r') != std::string::npos) {
      size_t kept = 0;
      for (char c : chunk)
        if (!std::exchange(afterCarriageReturn, c == '\r') || c != '\n')
          chunk[kept++] = c == '\r' ? '\n' : c;
      chunk.resize(kept);
    }
  } while (chunk.empty());
  setg(chunk.data(), chunk.data(), chunk.data() + chunk.size());
  return traits_type::to_int_type(chunk.front());
}

std::string_view InputFile::rewind() {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  source->clear();
  source->seekg(0);
  setg(nullptr, nullptr, nullptr);
  counted = 0;
  lineAtCounted = 1;
  afterCarriageReturn = false;
  underflow();
  if (chunk.starts_with(kByteOrderMark))
    gbump(kByteOrderMark.size());
  std::string_view head(gptr(), egptr());
  if (head.starts_with("```"))
    throw error(1, "this is a Markdown code block; remove the lines with ```");
  return head;
}

size_t InputFile::line() {
  lineAtCounted += std::count(eback() + counted, gptr(), '\n');
  counted = gptr() - eback();
  return lineAtCounted;
}

InputError InputFile::error(size_t line, const std::string &message) const {
  return InputError(cat(path, ":", line, ": ", message));
}

/// The library's message without its code, and without its own idea of the
/// line.
static std::string reasonOf(const nlohmann::json::exception &error) {
  std::string text = error.what();
  if (dynamic_cast<const nlohmann::json::parse_error *>(&error))
    return "this is not valid JSON: " + text.substr(text.find(": ") + 2);
  return text.substr(text.find("] ") + 2);
}

void InputFile::atLine(size_t line, const std::function<void()> &read) const {
  try {
    read();
  } catch (const InputError &cause) {
    throw error(line, cause.what());
  } catch (const nlohmann::json::exception &cause) {
    throw error(line, reasonOf(cause));
  }
}

} // namespace xetune
