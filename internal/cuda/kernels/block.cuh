// What the threads of a block work out together.
#pragma once
#include "common.cuh"

// Returns the sum of the values of the threads before this one, and sets total to that of the block.
INLINE int block_prefix(int value, int& total) {
  __shared__ int warp_sums[kThreads / kWarp];
  const u32 lane = threadIdx.x % kWarp;
  const u32 warp = threadIdx.x / kWarp;
  int sum = value;
  for (u32 distance = 1; distance < kWarp; distance *= 2) {
    const int earlier = __shfl_up_sync(~0U, sum, distance);
    if (lane >= distance) sum += earlier;
  }
  if (lane == kWarp - 1) warp_sums[warp] = sum;
  __syncthreads();
  total = 0;
  for (u32 w = 0; w < kThreads / kWarp; w++) {
    if (w < warp) sum += warp_sums[w];
    total += warp_sums[w];
  }
  __syncthreads();
  return sum - value;
}
