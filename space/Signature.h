// What a kernel takes, and how it is launched.
#pragma once

#include "space/ElementType.h"
#include "space/Extent.h"

#include <array>
#include <map>

namespace xetune {

enum class Access { Read, Write, ReadWrite };

/// An argument that is passed as one pointer.
struct Tensor {
  std::string name;
  ElementType type;
  Shape shape;
  Access access = Access::Read;
  /// Neighbours along this axis share a byte, if the type is narrower than one.
  /// The earlier element has the lower bits.
  size_t packedAxis = 0;
  /// Empty unless some of `shape` is known only at run time.
  Extents extents;
  /// In stored elements. Empty if the tensor is dense and row-major.
  Shape strides;
  /// Whether a launch may give it any first size, as for a pool of pages.
  bool isPool = false;

  static Tensor of(std::string name, ElementType type, const Extents &extents,
                   Access access = Access::Read);
  Extents allExtents() const;
  /// `strides`, or those of a dense tensor.
  Extents allStrides() const;

  bool isOutput() const { return access != Access::Read; }
  /// The tensor as memory holds it, in elements of whole bytes.
  Tensor stored() const;
  /// From its first element to the end of its last, with any gaps between.
  Extent byteCount() const;
  int64_t bytes() const;
};

/// An argument that is passed by value.
struct Scalar {
  std::string name;
  /// As MLIR writes them, such as "f32" and "5.000000e-01".
  std::string type, literal;
  size_t bytes = 0;
  /// An integer, which may follow from the ranges, or the bits of a float.
  Extent value;

  /// `type` is "index", or an "i" and a number of bits.
  static Scalar of(std::string name, const Extent &size,
                   std::string type = "i32") {
    size_t bytes = type == "index" ? 8 : std::stoul(type.substr(1)) / 8;
    return {std::move(name), std::move(type), std::to_string(size.value), bytes,
            size};
  }
  /// The value as it lies in memory, with zeros after it.
  uint64_t bits() const {
    return uint64_t(value.value) & ~uint64_t{0} >> (64 - 8 * bytes);
  }
};

using Dim3 = std::array<int64_t, 3>;

struct Launch {
  std::string kernel;
  /// In workgroups.
  std::array<Extent, 3> grid;
  /// In lanes.
  Dim3 block;
  /// Names of tensors, scratch buffers and scalars.
  std::vector<std::string> arguments;
  /// By position, the shape of each argument that the source takes as a memref.
  /// A compiler may pass one as several arguments; see `adoptConvention`.
  std::map<size_t, Extents> memrefs;

  /// The grid in the problem at hand.
  Dim3 workgroups() const {
    return {grid[0].value, grid[1].value, grid[2].value};
  }
};

struct Signature {
  /// The caller's tensors, any of which may be outputs.
  std::vector<Tensor> tensors;
  /// The buffers in which one launch leaves data for the next.
  std::vector<Tensor> scratch;
  std::vector<Scalar> scalars;
  /// They run in order, and are timed as one.
  std::vector<Launch> launches;
  /// For a user's own kernel, the tensors and scalars in the order in which its
  /// reference takes them.
  std::vector<std::string> order;

  /// Null if the argument is a buffer.
  const Scalar *findScalar(const std::string &name) const {
    auto found = std::ranges::find(scalars, name, &Scalar::name);
    return found == scalars.end() ? nullptr : &*found;
  }
  /// The tensors, and then the scratch buffers.
  std::vector<Tensor> buffers() const {
    std::vector<Tensor> all = tensors;
    all.insert(all.end(), scratch.begin(), scratch.end());
    return all;
  }
};

/// What a compiler makes, and what a device, a bundle or the plugin launches.
struct Executable {
  Signature signature;
  std::string spirv;
  /// The machine code for one die. It may be empty.
  std::string native;
  /// The register mode, and what a driver or ocloc builds the SPIR-V with.
  int64_t grf = 0;
  std::string buildFlags;
};

/// Where the SPIR-V has the register mode too, Intel's compiler still unrolls
/// loops further if it is given the flag. A large tensor is one that 32 bits do
/// not reach all of.
inline std::string buildFlagsFor(int64_t grf, bool hasLargeTensor) {
  bool hasOwnFlag = grf == 128 || grf == 256 || grf == 512;
  return (hasOwnFlag ? "-cl-intel-" + std::to_string(grf) + "-GRF-per-thread"
                     : "-ze-exp-register-file-size " + std::to_string(grf)) +
         (hasLargeTensor ? " -cl-intel-greater-than-4GB-buffer-required" : "");
}

inline const Tensor &named(const std::vector<Tensor> &tensors,
                           std::string_view name) {
  return *std::ranges::find(tensors, name, &Tensor::name);
}

inline std::vector<Tensor> outputsOf(std::vector<Tensor> tensors) {
  std::erase_if(tensors, [](const Tensor &each) { return !each.isOutput(); });
  return tensors;
}

} // namespace xetune
