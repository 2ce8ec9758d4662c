// The SPIR-V back end cannot take a slice of a lane's 32 elements.
// RUN: not %{stock-lane} %s | FileCheck %s
// CHECK: LLVM ERROR: unable to legalize instruction: {{.*}}<32 x s16>

gpu.module @m {
  gpu.func @f(%x: memref<64x64xf16>) kernel {
    %from = xegpu.create_nd_tdesc %x : memref<64x64xf16> -> !xegpu.tensor_desc<32x16xf16>
    %column = xegpu.load_nd %from[0, 0] : !xegpu.tensor_desc<32x16xf16> -> vector<32xf16>
    %last = vector.extract_strided_slice %column {offsets = [24], sizes = [8], strides = [1]} : vector<32xf16> to vector<8xf16>
    %to = xegpu.create_nd_tdesc %x : memref<64x64xf16> -> !xegpu.tensor_desc<8x16xf16>
    xegpu.store_nd %last, %to[0, 0] : vector<8xf16>, !xegpu.tensor_desc<8x16xf16>
    gpu.return
  }
}
