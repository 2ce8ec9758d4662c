// An op that no kernel can stand for is left as it is, with a remark on why.
// RUN: %opt --pass-pipeline='builtin.module(xetune-apply{db=absent.db strict=true},xetune-lower)' --verify-diagnostics=only-expected %s -o %t.after
// RUN: mlir-opt %s | diff - %t.after
// RUN: not xetune extract %s 2>&1 | FileCheck %s
// CHECK: refused.mlir:{{[0-9]+}}:3: linalg.matmul is left alone: its inputs are f32
// CHECK: has no op that xetune can tune

func.func @single_precision(%a: memref<16x32xf32>, %b: memref<32x48xf32>, %c: memref<16x48xf32>) {
  // expected-remark@below {{left alone: its inputs are f32}}
  linalg.matmul
      ins(%a, %b : memref<16x32xf32>, memref<32x48xf32>) outs(%c : memref<16x48xf32>)
  return
}

func.func @mixed(%a: memref<16x32xf16>, %b: memref<32x48xbf16>, %c: memref<16x48xf32>) {
  // expected-remark@below {{left alone: its inputs are f16 and bf16}}
  linalg.matmul
      ins(%a, %b : memref<16x32xf16>, memref<32x48xbf16>) outs(%c : memref<16x48xf32>)
  return
}

func.func @double_result(%a: memref<16x32xf16>, %b: memref<32x48xf16>, %c: memref<16x48xf64>) {
  // expected-remark@below {{left alone: unknown}}
  linalg.matmul
      ins(%a, %b : memref<16x32xf16>, memref<32x48xf16>) outs(%c : memref<16x48xf64>)
  return
}

func.func @dynamic(%a: memref<?x32xf16>, %b: memref<32x48xf16>, %c: memref<?x48xf32>) {
  // expected-remark@below {{left alone: it has dynamic sizes}}
  linalg.matmul
      ins(%a, %b : memref<?x32xf16>, memref<32x48xf16>) outs(%c : memref<?x48xf32>)
  return
}

func.func @empty(%a: memref<0x32xf16>, %b: memref<32x48xf16>, %c: memref<0x48xf32>) {
  // expected-remark@below {{left alone: it has no elements}}
  linalg.matmul
      ins(%a, %b : memref<0x32xf16>, memref<32x48xf16>) outs(%c : memref<0x48xf32>)
  return
}

func.func @unsigned(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %c: memref<16x48xi32>) {
  // expected-remark@below {{left alone: it is not a plain sum}}
  linalg.matmul {cast = #linalg.type_fn<cast_unsigned>}
      ins(%a, %b : memref<16x32xi8>, memref<32x48xi8>) outs(%c : memref<16x48xi32>)
  return
}

func.func @batch_inside(%a: memref<16x2x32xf16>, %b: memref<2x32x48xf16>, %c: memref<2x16x48xf32>) {
  // expected-remark@below {{left alone: its operands are not dense matrices}}
  linalg.contract indexing_maps = [affine_map<(b, m, n, k) -> (m, b, k)>, affine_map<(b, m, n, k) -> (b, k, n)>, affine_map<(b, m, n, k) -> (b, m, n)>]
      ins(%a, %b : memref<16x2x32xf16>, memref<2x32x48xf16>) outs(%c : memref<2x16x48xf32>)
  return
}

func.func @strided(%a: memref<16x32xf16, strided<[64, 1]>>, %b: memref<32x48xf16>, %c: memref<16x48xf32>) {
  // expected-remark@below {{left alone: A is not dense}}
  linalg.matmul
      ins(%a, %b : memref<16x32xf16, strided<[64, 1]>>, memref<32x48xf16>) outs(%c : memref<16x48xf32>)
  return
}

func.func @offset(%a: memref<16x32xf16>, %b: memref<32x48xf16, strided<[48, 1], offset: 8>>, %c: memref<16x48xf32>) {
  // expected-remark@below {{left alone: B is not dense}}
  linalg.matmul
      ins(%a, %b : memref<16x32xf16>, memref<32x48xf16, strided<[48, 1], offset: 8>>) outs(%c : memref<16x48xf32>)
  return
}

func.func @unaligned(%a: memref<16x32xf16>, %b: memref<32x48xf16>) {
  %c = memref.alloc() : memref<16x48xf32>
  // expected-remark@below {{left alone: C is not known to start on a 64-byte boundary}}
  linalg.matmul
      ins(%a, %b : memref<16x32xf16>, memref<32x48xf16>) outs(%c : memref<16x48xf32>)
  return
}

func.func @shifted(%a: memref<16x32xf16>, %b: memref<32x48xf16>, %bytes: memref<4096xi8>) {
  %shift = arith.constant 16 : index
  %c = memref.view %bytes[%shift][] : memref<4096xi8> to memref<16x48xf32>
  // expected-remark@below {{left alone: C is not known to start on a 64-byte boundary}}
  linalg.matmul
      ins(%a, %b : memref<16x32xf16>, memref<32x48xf16>) outs(%c : memref<16x48xf32>)
  return
}

func.func @packs(%x: tensor<10xf32>, %y: tensor<3x4xf32>, %any: tensor<?x?xf32>, %tile: index)
    -> (tensor<3x4xf32>, tensor<?x?xf32>) {
  %minus = arith.constant -0.0 : f32
  // expected-remark@below {{left alone: it pads with something other than zero}}
  %0 = linalg.pack %x padding_value(%minus : f32) inner_dims_pos = [0] inner_tiles = [4]
      into %y : tensor<10xf32> -> tensor<3x4xf32>
  // expected-remark@below {{left alone: its inner tiles are values}}
  %1 = linalg.pack %x inner_dims_pos = [0] inner_tiles = [%tile] into %any : tensor<10xf32> -> tensor<?x?xf32>
  return %0, %1 : tensor<3x4xf32>, tensor<?x?xf32>
}

func.func @other_axes(%x: tensor<4x6xf32>, %at: tensor<2x1xi32>) -> (tensor<2x4xf32>, tensor<4x6xf32>) {
  // expected-remark@below {{left alone: it gathers along other dimensions}}
  %0 = tensor.gather %x[%at] gather_dims([1]) : (tensor<4x6xf32>, tensor<2x1xi32>) -> tensor<2x4xf32>
  // expected-remark@below {{left alone: it is not over the last dimension}}
  %1 = linalg.softmax dimension(0) ins(%x : tensor<4x6xf32>) outs(%x : tensor<4x6xf32>) -> tensor<4x6xf32>
  return %0, %1 : tensor<2x4xf32>, tensor<4x6xf32>
}

func.func @checked_embedding(%table: tensor<9x8xf32>, %at: tensor<2xindex>, %y: tensor<2x8xf32>, %ok: i1) -> tensor<2x8xf32> {
  // expected-remark@below {{left alone: its body has effects}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]} ins(%at : tensor<2xindex>) outs(%y : tensor<2x8xf32>) {
  ^bb0(%row: index, %out: f32):
    cf.assert %ok, "out of range"
    %column = linalg.index 1 : index
    %value = tensor.extract %table[%row, %column] : tensor<9x8xf32>
    linalg.yield %value : f32
  } -> tensor<2x8xf32>
  return %0 : tensor<2x8xf32>
}

func.func @shifted_in_place(%bytes: memref<1024xi8>) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %x = memref.view %bytes[%c0][] : memref<1024xi8> to memref<64xf32>
  %y = memref.view %bytes[%c64][] : memref<1024xi8> to memref<64xf32>
  // expected-remark@below {{left alone: X may overlap Y}}
  linalg.add ins(%x, %x : memref<64xf32>, memref<64xf32>) outs(%y : memref<64xf32>)
  return
}
