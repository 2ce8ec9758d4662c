#include "measure/Npy.h"

#include "codegen/system/OutputFile.h"
#include "space/Error.h"
#include "space/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Regex.h"

#include <cstring>

using llvm::StringRef;

namespace xetune {
namespace {

constexpr llvm::StringLiteral kMagic = "\x93NUMPY";

struct Array {
  std::string type;
  Shape shape;
  bool columnMajor;
  StringRef data;
};

} // namespace

static Array parse(StringRef file, const std::string &path) {
  if (!file.consume_front(kMagic) || file.size() < 6)
    throw InputError(path + " is not a .npy file; write it with numpy.save");
  size_t lengthBytes = file[0] == 1 ? 2 : 4;
  size_t length = file[0] == 1
                      ? llvm::support::endian::read16le(file.data() + 2)
                      : llvm::support::endian::read32le(file.data() + 2);
  StringRef header = file.substr(2 + lengthBytes, length);
  auto field = [&](const char *pattern) {
    llvm::SmallVector<StringRef> match;
    if (!llvm::Regex(pattern).match(header, &match))
      throw InputError(path + " has a damaged header, or a structured type");
    return match[1];
  };
  Array array{field("'descr': *'([^']*)'").str(),
              {},
              field("'fortran_order': *(True|False)") == "True",
              file.substr(2 + lengthBytes + length)};
  for (StringRef extent : llvm::split(field("'shape': *\\(([0-9, ]*)\\)"), ','))
    if (int64_t value = 0; llvm::to_integer(extent.trim(), value, 10))
      array.shape.push_back(value);
  return array;
}

template <typename T>
static double elementAt(const char *data, size_t index) {
  T value;
  std::memcpy(&value, data + index * sizeof(T), sizeof(T));
  return double(value);
}

/// Where the `index`-th element in row-major order lies in column-major order.
static size_t columnMajorIndex(int64_t index, const Shape &shape) {
  int64_t position = 0;
  for (int64_t extent : llvm::reverse(shape)) {
    position = position * extent + index % extent;
    index /= extent;
  }
  return position;
}

static Shape withoutOnes(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

void readNpy(const std::string &path, Buffer &buffer) {
  static const std::map<std::string, double (*)(const char *, size_t)> readers =
      {{"<f2", elementAt<_Float16>}, {"<f4", elementAt<float>},
       {"<f8", elementAt<double>},   {"|i1", elementAt<int8_t>},
       {"<i2", elementAt<int16_t>},  {"<i4", elementAt<int32_t>},
       {"<i8", elementAt<int64_t>},  {"|u1", elementAt<uint8_t>}};
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    throw InputError(
        cat("cannot read ", path, ": ", file.getError().message()));
  Array array = parse((*file)->getBuffer(), path);
  const Tensor &tensor = buffer.tensor();
  if (!readers.contains(array.type))
    throw InputError(cat(path, " holds '", array.type,
                         "' elements; save it as float32 or int32"));
  if (withoutOnes(array.shape) != withoutOnes(tensor.shape))
    throw InputError(cat(path, " has shape (", join(array.shape), "), but ",
                         tensor.name, " needs (", join(tensor.shape), ")"));
  std::vector<double> values(product(tensor.shape));
  if (array.data.size() < values.size() * (array.type.back() - '0'))
    throw InputError(path + " is cut short");

  auto read = readers.at(array.type);
  const char *bytes = array.data.data();
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    double value = values[i] =
        read(bytes, array.columnMajor ? columnMajorIndex(i, array.shape) : i);
    if (isInteger(tensor.type) &&
        !(std::abs(value) < 0x1p32 && roundTo(tensor.type, value) == value))
      throw InputError(
          cat(path, ": element ", i, " is ", std::to_string(value), ", which ",
              tensor.type == ElementType::U8 ? "an unsigned byte"
                                             : toString(tensor.type),
              " cannot hold"));
  }
  buffer.write(0, values);
}

void writeNpy(const std::string &path, const Buffer &buffer) {
  const Tensor &tensor = buffer.tensor();
  bool integer = isInteger(tensor.type);
  std::vector<double> values(product(tensor.shape));
  buffer.read(0, values);
  Buffer wide(
      {"", integer ? ElementType::I32 : ElementType::F32, tensor.shape});
  wide.write(0, values);

  std::string header =
      cat("{'descr': '<", integer ? "i4" : "f4",
          "', 'fortran_order': False, 'shape': (", join(tensor.shape),
          tensor.shape.size() == 1 ? ",), }" : "), }");
  // The data starts at a multiple of 64 bytes, after ten that precede the
  // header.
  header.resize(roundUp(std::ssize(header) + 11, 64) - 11, ' ');
  header += '\n';
  std::string file = kMagic.str();
  file += {1, 0, char(header.size() % 256), char(header.size() / 256)};
  file.append(header).append(
      reinterpret_cast<const char *>(wide.bytes().data()), wide.bytes().size());
  replaceFile(path, file);
}

} // namespace xetune
