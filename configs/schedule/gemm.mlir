// The payload: C += A B. It is also the reference that each kernel must match.
!A = tensor<${m}x${k}xf16>
!B = tensor<${k}x${n}xf16>
!C = tensor<${m}x${n}xf32>

func.func @gemm(%A: !A, %B: !B, %C: !C) -> !C {
  %sum = linalg.matmul ins(%A, %B : !A, !B) outs(%C : !C) -> !C
  return %sum : !C
}
