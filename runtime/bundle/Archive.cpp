#include "runtime/bundle/Archive.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <tuple>
#include <unzip.h>
#include <zip.h>

namespace xetune::runtime {

Archive::Archive(std::string name)
    : path(std::move(name)), file(unzOpen64(path.c_str()), unzClose) {
  if (std::error_code unknown; file) {
    // xetune does not compress a bundle, and a ZIP tool shrinks one about
    // fivefold.
    allowance = 64 * std::filesystem::file_size(path, unknown) + (1 << 20);
    return;
  }
  std::ifstream stream(path);
  std::string start(2, ' ');
  if (!stream || stream.read(start.data(), 2).bad())
    throw InputError("cannot read " + path + ": " + std::strerror(errno));
  if (stream.gcount() == 0)
    throw InputError(path + " is empty; copy or build the bundle again");
  throw InputError(path + (start == "PK"
                               ? " is truncated or damaged: its ZIP directory "
                                 "is missing; copy or build it again"
                               : " is not a bundle, since it is no ZIP file"));
}

bool Archive::goTo(const std::string &name) const {
  auto seek = [&](const std::string &known) {
    unz64_file_pos place{};
    std::tie(place.pos_in_zip_directory, place.num_of_file) = places.at(known);
    return unzGoToFilePos64(file.get(), &place) == UNZ_OK;
  };
  if (places.contains(name))
    return seek(name);
  bool hasMore = places.empty()
                     ? unzGoToFirstFile(file.get()) == UNZ_OK
                     : seek(last) && unzGoToNextFile(file.get()) == UNZ_OK;
  for (; hasMore; hasMore = unzGoToNextFile(file.get()) == UNZ_OK) {
    std::array<char, 256> own{};
    unz64_file_pos place{};
    unz_file_info64 info{};
    unzGetCurrentFileInfo64(file.get(), &info, own.data(), own.size() - 1,
                            nullptr, 0, nullptr, 0);
    unzGetFilePos64(file.get(), &place);
    if (places.contains(own.data()))
      throw InputError(path + " is damaged: two of its members have one name");
    if (info.uncompressed_size > allowance)
      throw InputError(path + " is damaged: it unpacks to over 64 times its "
                              "size");
    allowance -= info.uncompressed_size;
    last = own.data();
    places[last] = {place.pos_in_zip_directory, place.num_of_file};
    if (last == name)
      return true;
  }
  return false;
}

void Archive::checkDirectory() const {
  std::scoped_lock lock(mutex);
  goTo(std::string(1, '\0')); // No member has this name.
}

std::string Archive::read(const std::string &name, uint64_t mostBytes) const {
  std::scoped_lock lock(mutex);
  if (!goTo(name))
    throw InputError(path + " is damaged or not a bundle: it lacks " + name);
  unz_file_info64 info{};
  bool isWhole = unzGetCurrentFileInfo64(file.get(), &info, nullptr, 0, nullptr,
                                         0, nullptr, 0) == UNZ_OK;
  if (info.uncompressed_size > mostBytes)
    throw InputError(path + " is too large: " + name + " has more than " +
                     std::to_string(mostBytes >> 20) + " MiB");
  std::string contents;
  isWhole = isWhole && unzOpenCurrentFile(file.get()) == UNZ_OK;
  if (isWhole) {
    contents.resize(info.uncompressed_size);
    int count =
        unzReadCurrentFile(file.get(), contents.data(), contents.size());
    isWhole = unzCloseCurrentFile(file.get()) == UNZ_OK &&
              count == std::ssize(contents);
  }
  if (!isWhole)
    throw InputError(path + " is damaged: " + name +
                     " fails its checksum; copy or build the bundle again");
  return contents;
}

void writeArchive(const std::string &path, const Members &members) {
  zipFile file = zipOpen64(path.c_str(), APPEND_STATUS_CREATE);
  zip_fileinfo info{.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
  bool isWritten = file != nullptr;
  for (const auto &[name, contents] : members)
    isWritten =
        isWritten &&
        zipOpenNewFileInZip(file, name.c_str(), &info, nullptr, 0, nullptr, 0,
                            nullptr, 0, 0) == ZIP_OK &&
        zipWriteInFileInZip(file, contents.data(), contents.size()) == ZIP_OK &&
        zipCloseFileInZip(file) == ZIP_OK;
  if (zipClose(file, nullptr) != ZIP_OK || !isWritten)
    throw std::system_error(errno, std::generic_category(),
                            "cannot write " + path);
}

} // namespace xetune::runtime
