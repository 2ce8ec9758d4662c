// A primitive of oneDNN, in the words of its verbose log. The fields follow
// src/common/verbose.cpp of that project.
#pragma once

#include "space/Problem.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace xetune {

/// One tensor of a primitive.
struct Memory {
  std::string type;
  /// Its layout, such as "acdb", "nhwc" or "aBcd16b". Empty or "any" if any
  /// layout will do.
  std::string tag;
  /// As in "64x1". If there are any, they take the place of the tag.
  std::string strides;
  /// Whether the application left the layout to oneDNN.
  bool isFree = false;

  bool exists() const { return !type.empty() && type != "undef"; }
  /// Its axes of more than one element, from the outermost in memory. Nothing
  /// if it is blocked, sparse or has gaps.
  std::optional<Shape> order(const Shape &shape) const;
  /// Whether it is dense, with its axes in that order from the outermost.
  bool hasOrder(const Shape &shape, Shape axes) const;
  bool isRowMajor(const Shape &shape) const;
};

struct Primitive {
  /// Such as "matmul" and "64x896:896x4864".
  std::string kind, shape;
  /// By the names "src", "src1", "wei", "bia", "dst", "query", "key", "val" and
  /// "msk".
  std::map<std::string, Memory> tensors;
  /// Attributes such as "attr-post-ops", and auxiliary fields such as "alg".
  std::map<std::string, std::string> options;
  /// Such as "forward_inference" or "backward_data".
  std::string direction;

  Memory tensor(const std::string &name) const;
  /// Empty for one that it does not have.
  llvm::StringRef option(const std::string &name) const;
  /// Of a `shape` such as "8x64:64x32", which has at least `count` tensors.
  Shapes shapes(size_t count, size_t leastRank) const;
};

/// The parts of a text, with empty ones after them to make at least `least`.
llvm::SmallVector<llvm::StringRef> fieldsOf(llvm::StringRef text,
                                            char separator, size_t least);
/// The axes of a shape, in row-major order.
Shape allAxes(const Shape &shape);

/// xetune's name for an eltwise algorithm with that alpha, or else nothing.
std::string activationOf(llvm::StringRef algorithm, llvm::StringRef alpha);
/// Whether the text is that number. No text is 0.
bool isNumber(llvm::StringRef text, double number);

// These and `Primitive::shapes` throw an `InputError` for text that does not
// hold sizes.

int64_t parseSize(llvm::StringRef text);
/// As in "8x64".
Shape parseSizes(llvm::StringRef text);
/// Of a descriptor such as "mb8_ic64oc64_ih56kh3".
Config namedSizes(llvm::StringRef text);

} // namespace xetune
