// What training needs: see backend.Differentiator. Sums across rows are made for fixed segments of rows, and
// add_segments then adds those in order.
#include "activation.cuh"
#include "matrix.cuh"
#include "pairs.cuh"

constexpr int kStage = 16;  // pairs in shared memory at a time
constexpr int kSide = 16;   // threads on each side of the square

// Copies some columns of the listed rows, with zeros beyond the list and beyond `cols`.
template <int kWidth>
INLINE void stage(float (&to)[kStage][kWidth], const float* from, i64 stride, const int* rows, int count,
                  int cols) {
#pragma unroll
  for (int i = 0; i < kStage * kWidth / kThreads; i++) {
    const int row = (i * kThreads + static_cast<int>(threadIdx.x)) / kWidth;
    const int col = static_cast<int>(threadIdx.x) % kWidth;
    to[row][col] = row < count && col < cols ? from[rows[row] * stride + col] : 0.0F;
  }
}

template <int kEach>
INLINE void outer_products(const Outer& o) {
  constexpr int kWidth = kSide * kEach;
  __shared__ Pairs pairs;
  __shared__ float xs[kStage][kWidth];
  __shared__ float dys[kStage][kWidth];
  const Square square = o.square(kWidth);
  const int own_in = static_cast<int>(threadIdx.x) / kSide * kEach;
  const int own_out = static_cast<int>(threadIdx.x) % kSide * kEach;

  float own[kEach][kEach] = {};
#pragma unroll 1
  for (i64 first = square.start; first < square.end; first += kThreads) {
    const int count = pairs.list(o, square, first);
#pragma unroll 1
    for (int done = 0; done < count; done += kStage) {
      __syncthreads();
      stage(xs, o.x + square.in, o.x_stride, pairs.in + done, count - done, o.depth - square.in);
      stage(dys, o.dy + square.out, o.dy_stride, pairs.out + done, count - done, o.cols - square.out);
      __syncthreads();
#pragma unroll 4
      for (int p = 0; p < kStage; p++) {
#pragma unroll
        for (int i = 0; i < kEach * kEach; i++) {
          float& sum = own[i / kEach][i % kEach];
          sum = fma(xs[p][own_in + i / kEach], dys[p][own_out + i % kEach], sum);
        }
      }
    }
  }
#pragma unroll
  for (int i = 0; i < kEach * kEach; i++) {
    o.store(square.in + own_in + i / kEach, square.out + own_out + i % kEach, own[i / kEach][i % kEach]);
  }
}

KERNEL void outer_products_16(OUTER) { outer_products<1>(OUTER_OF); }
KERNEL void outer_products_32(OUTER) { outer_products<2>(OUTER_OF); }
KERNEL void outer_products_64(OUTER) { outer_products<4>(OUTER_OF); }

// outer_products with a thread for each sum, for float64 and for groups too small to fill a square.
KERNEL void outer_products_direct(ELEMENTS, MATRIX(sums), MATRIX(x), MATRIX(dy), const int* map, int volume,
                                  i64 rows, i64 segment_rows, int depth, int group_cols) {
  if (item() >= items) return;
  const Element at = element(cols);
  const i64 channel = at.col / group_cols * depth + at.row % depth;
  const i64 position = at.row / depth % volume;
  const i64 start = at.row / depth / volume * segment_rows;
  double sum = 0;
#pragma unroll 1
  for (i64 row = start; row < min(start + segment_rows, rows); row++) {
    const i64 in = map == nullptr ? row : map[row * volume + position];
    if (in < 0) continue;
    sum = fma(MATRIX_OF(x).load<double>({in, channel}), MATRIX_OF(dy).load<double>({row, at.col}), sum);
  }
  MATRIX_OF(sums).store(at, sum);
}

// sums has a row for each block of kReduceRows: the sums of a, and then those of a·b.
KERNEL void column_sums(ELEMENTS, double* sums, MATRIX(a), MATRIX(b), i64 rows) {
  if (item() >= items) return;
  const Element at = element(cols);
  double sum = 0;
  double product = 0;
#pragma unroll 2
  for (i64 row = at.row * kReduceRows; row < min((at.row + 1) * kReduceRows, rows); row++) {
    const double v = MATRIX_OF(a).load<double>({row, at.col});
    sum += v;
    product = fma(v, MATRIX_OF(b).load<double>({row, at.col}), product);
  }
  sums[2 * at.row * cols + at.col] = sum;
  sums[(2 * at.row + 1) * cols + at.col] = product;
}

// sums is `segments` matrices shaped as dst, one under the other.
KERNEL void add_segments(ELEMENTS, MATRIX(dst), MATRIX(sums), i64 segments) {
  if (item() >= items) return;
  const Element at = element(cols);
  double total = 0;
#pragma unroll 1
  for (i64 segment = 0; segment < segments; segment++) {
    total += MATRIX_OF(sums).load<double>({segment * (items / cols) + at.row, at.col});
  }
  MATRIX_OF(dst).store(at, total);
}

#define SLOPE(Real)                                                                                          \
  KERNEL void slope_##Real(ELEMENTS, MATRIX(dst), MATRIX(dy), MATRIX(x), int kind, double alpha,             \
                           double threshold) {                                                               \
    if (item() >= items) return;                                                                             \
    const Element at = element(cols);                                                                        \
    const Real slope =                                                                                       \
        slope_of(MATRIX_OF(x).load<Real>(at), kind, static_cast<Real>(alpha), static_cast<Real>(threshold)); \
    MATRIX_OF(dst).store(at, MATRIX_OF(dy).load<Real>(at) * slope);                                          \
  }
FOR_EACH_REAL(SLOPE)
