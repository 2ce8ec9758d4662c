// C = A * B, with tiles of A and B in local memory. xetune defines the sizes n
// and k and the knobs tile and rows as macros. Each work item computes `rows`
// elements of one column.
kernel void gemm(global const float *A, global const float *B, global float *C, int m) {
  local float a[tile][tile], b[tile][tile];
  int x = get_local_id(0), y = get_local_id(1) * rows;
  int column = get_group_id(0) * tile + x, row = get_group_id(1) * tile + y;
  float sums[rows] = {0};
  for (int start = 0; start < k; start += tile) {
    for (int i = 0; i < rows; ++i) {
      a[y + i][x] = row + i < m && start + x < k ? A[(row + i) * k + start + x] : 0;
      b[y + i][x] = start + y + i < k && column < n ? B[(start + y + i) * n + column] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 0; step < tile; ++step)
      for (int i = 0; i < rows; ++i)
        sums[i] += a[y + i][step] * b[step][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int i = 0; i < rows; ++i)
    if (row + i < m && column < n)
      C[(row + i) * n + column] = sums[i];
}
