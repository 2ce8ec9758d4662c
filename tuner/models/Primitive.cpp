#include "tuner/models/Primitive.h"

#include "space/Error.h"
#include "space/Family.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace xetune {

llvm::SmallVector<StringRef> fieldsOf(StringRef text, char separator,
                                      size_t least) {
  llvm::SmallVector<StringRef> fields;
  text.split(fields, separator);
  fields.resize(std::max(fields.size(), least));
  return fields;
}

bool isNumber(StringRef text, double number) {
  double value = 0;
  return (text.empty() || llvm::to_float(text, value)) && value == number;
}

std::string activationOf(StringRef algorithm, StringRef alpha) {
  algorithm.consume_front("eltwise_");
  if (algorithm.starts_with("relu") && isNumber(alpha, 0))
    return "relu";
  if (algorithm == "swish" && isNumber(alpha, 1))
    return "silu";
  if (algorithm == "gelu_erf")
    return "gelu";
  return algorithm == "gelu_tanh" ? "gelu_tanh" : "";
}

int64_t parseSize(StringRef text) {
  int64_t size = 0;
  if (!llvm::to_integer(text, size, 10) || size < 0 || size > kMaxSize)
    throw InputError("its shape is not a list of known sizes");
  return size;
}

Shape parseSizes(StringRef text) {
  Shape sizes;
  for (StringRef size : llvm::split(text, 'x'))
    sizes.push_back(parseSize(size));
  return sizes;
}

Config namedSizes(StringRef text) {
  Config sizes;
  while (!(text = text.ltrim('_')).empty()) {
    StringRef name = text.take_while(llvm::isAlpha);
    StringRef digits = text.substr(name.size()).take_while(llvm::isDigit);
    bool isSpatial = name.size() == 2 &&
                     StringRef("iokspd").contains(name[0]) &&
                     StringRef("dhw").contains(name[1]);
    if (!isSpatial && !llvm::is_contained({"g", "mb", "ic", "oc"}, name))
      throw InputError("its shape is not a list of known sizes");
    sizes[name.str()] = parseSize(digits);
    text = text.substr(name.size() + digits.size());
  }
  return sizes;
}

Shape allAxes(const Shape &shape) {
  auto axes = llvm::seq<int64_t>(std::ssize(shape));
  return {axes.begin(), axes.end()};
}

/// A tag has a letter for each axis, from the outermost. In benchdnn, an "x"
/// stands for all the axes that the tag does not name, and the letters may be
/// those of an image, a sequence or a filter.
static Shape axesOfTag(StringRef tag, const Shape &shape) {
  for (StringRef letters : {"abcdefgh", "ncdhw", "tnc", "oidhw"}) {
    std::string named;
    llvm::copy_if(letters, std::back_inserter(named), [&](char letter) {
      return tag.contains(letter) || letters.front() == 'a';
    });
    Shape axes;
    for (char letter : tag)
      if (letter != 'x')
        axes.push_back(int64_t(named.find(letter)));
      else
        llvm::copy_if(
            allAxes(shape), std::back_inserter(axes),
            [&](int64_t axis) { return !tag.contains(char('a' + axis)); });
    if (tag.contains('x'))
      std::erase_if(axes,
                    [&](int64_t axis) { return axis >= std::ssize(shape); });
    if (std::ranges::is_permutation(axes, allAxes(shape)))
      return axes;
  }
  return {};
}

static Shape axesOfStrides(StringRef text, const Shape &shape) {
  Shape strides;
  for (StringRef stride : llvm::split(text, 'x'))
    if (!llvm::to_integer(stride, strides.emplace_back(), 10))
      return {};
  if (strides.size() != shape.size())
    return {};
  Shape axes = allAxes(shape);
  std::ranges::sort(axes, std::greater(),
                    [&](int64_t axis) { return strides[axis]; });
  int64_t dense = 1;
  for (int64_t axis : llvm::reverse(axes)) {
    if (shape[axis] > 1 && strides[axis] != dense)
      return {};
    dense *= shape[axis];
  }
  return axes;
}

static Shape withoutUnitAxes(Shape axes, const Shape &shape) {
  std::erase_if(axes, [&](int64_t axis) { return shape[axis] == 1; });
  return axes;
}

static bool takesAnyLayout(const Memory &memory) {
  return memory.strides.empty() && (memory.tag.empty() || memory.tag == "any");
}

std::optional<Shape> Memory::order(const Shape &shape) const {
  Shape axes = takesAnyLayout(*this) ? allAxes(shape)
               : strides.empty()     ? axesOfTag(tag, shape)
                                     : axesOfStrides(strides, shape);
  if (axes.empty() && !isFree)
    return std::nullopt;
  return withoutUnitAxes(axes.empty() ? allAxes(shape) : axes, shape);
}

bool Memory::hasOrder(const Shape &shape, Shape axes) const {
  return isFree || takesAnyLayout(*this) ||
         order(shape) == withoutUnitAxes(std::move(axes), shape);
}

bool Memory::isRowMajor(const Shape &shape) const {
  return hasOrder(shape, allAxes(shape));
}

Memory Primitive::tensor(const std::string &name) const {
  auto found = tensors.find(name);
  return found == tensors.end() ? Memory() : found->second;
}

StringRef Primitive::option(const std::string &name) const {
  auto found = options.find(name);
  return found == options.end() ? StringRef() : found->second;
}

Shapes Primitive::shapes(size_t count, size_t leastRank) const {
  Shapes each;
  for (StringRef text : llvm::split(shape, ':')) {
    Shape &sizes = each.emplace_back(parseSizes(text));
    // benchdnn lets a second operand leave out its last sizes of 1.
    if (kind == "binary" && sizes.size() < each.front().size())
      sizes.resize(each.front().size(), 1);
    if (sizes.size() < leastRank || sizes.size() > kMaxRank ||
        sizes.size() != each.front().size() || std::ranges::count(sizes, 0))
      throw InputError("its tensors are empty, or of an unusual rank");
    checkSize({"of it", ElementType::I8, sizes});
  }
  if (each.size() < count)
    throw InputError("its shape lacks a tensor");
  return each;
}

} // namespace xetune
