// How the gradient of a convolution's weights is shared out. A block owns a square of one position's weights,
// over one segment of the rows. It lists the pairs that exist among kThreads rows at a time, so no work goes
// on absent neighbours.
#pragma once
#include "common.cuh"

struct Square {
  int in, out;  // the first channels
  i64 position, start, end;
};

// sums is (segments, volume, depth, sums_stride). A null map relates each row to itself.
struct Outer {
  float* sums;
  const float *x, *dy;
  const int* map;
  i64 sums_stride, x_stride, dy_stride, rows, segment_rows;
  int volume, depth, cols;

  INLINE Square square(int width) const {
    const int across = (cols + width - 1) / width;
    const i64 start = blockIdx.x / volume * segment_rows;
    return {static_cast<int>(blockIdx.y) / across * width, static_cast<int>(blockIdx.y) % across * width,
            blockIdx.x % volume, start, min(start + segment_rows, rows)};
  }

  INLINE void store(int in, int out, float sum) const {
    if (in < depth && out < cols) sums[(static_cast<i64>(blockIdx.x) * depth + in) * sums_stride + out] = sum;
  }
};
#define OUTER                                                                                 \
  float *sums, i64 sums_stride, const float *x, i64 x_stride, const float *dy, i64 dy_stride, \
      const int *map, int volume, i64 rows, i64 segment_rows, int depth, int cols
#define OUTER_OF {sums, x, dy, map, sums_stride, x_stride, dy_stride, rows, segment_rows, volume, depth, cols}

struct Pairs {
  int in[kThreads], out[kThreads], in_warp[kThreads / kWarp];

  // Lists those of kThreads rows from first on, in order, and returns the count. Every thread calls it.
  INLINE int list(const Outer& o, const Square& square, i64 first) {
    const i64 row = first + threadIdx.x;
    int own_in = -1;
    if (row < square.end)
      own_in = o.map == nullptr ? static_cast<int>(row) : o.map[row * o.volume + square.position];
    const u32 present = __ballot_sync(~0U, own_in >= 0);
    const int lane = static_cast<int>(threadIdx.x) % kWarp;
    const int warp = static_cast<int>(threadIdx.x) / kWarp;
    __syncthreads();
    if (lane == 0) in_warp[warp] = __popc(present);
    __syncthreads();
    int count = 0;
    int place = __popc(present & ((1U << lane) - 1));
    for (int w = 0; w < kThreads / kWarp; w++) {
      place += w < warp ? in_warp[w] : 0;
      count += in_warp[w];
    }
    if (own_in >= 0) {
      in[place] = own_in;
      out[place] = static_cast<int>(row);
    }
    return count;
  }
};
