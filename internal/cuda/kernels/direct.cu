// Kernels that walk a row of a map for each element of their output. They serve pooling, and the convolutions
// that have too few channels in a group to fill a tile, or are in float64.
#include "matrix.cuh"

// weights is (volume·depth, cols). A null map relates each row to itself.
template <typename Real>
INLINE void convolve(Element at, const Output<Real>& out, Matrix src, const int* map, int volume,
                     Matrix weights, int depth, int group_cols) {
  const i64 first = at.col / group_cols * depth;
  Real sum = 0;
#pragma unroll 1
  for (i64 position = 0; position < volume; position++) {
    const i64 row = map == nullptr ? at.row : map[at.row * volume + position];
    if (row < 0) continue;
#pragma unroll 1
    for (int k = 0; k < depth; k++) {
      sum = fma(src.load<Real>({row, first + k}), weights.load<Real>({position * depth + k, at.col}), sum);
    }
  }
  out.store(at, sum);
}

template <typename Real>
INLINE void pool(Element at, Matrix dst, Matrix src, const int* map, int volume, int reduction,
                 const float* shares) {
  Real result = 0;
  Real total = 0;
#pragma unroll 1
  for (int position = 0; position < volume; position++) {
    const int row = map[at.row * volume + position];
    if (row < 0) continue;
    const Real v = src.load<Real>({row, at.col});
    const Real share = shares == nullptr ? 1 : shares[position];
    result = reduction == kMax && total > 0 ? larger(result, v) : fma(share, v, result);
    total += share;
  }
  dst.store(at, reduction == kMean && total > 0 ? result / total : result);
}

#define DIRECT(Real)                                                                                      \
  KERNEL void convolve_##Real(ELEMENTS, OUTPUT, MATRIX(src), const int* map, int volume, MATRIX(weights), \
                              int depth, int group_cols) {                                                \
    if (item() < items)                                                                                   \
      convolve<Real>(element(cols), OUTPUT_OF, MATRIX_OF(src), map, volume, MATRIX_OF(weights), depth,    \
                     group_cols);                                                                         \
  }                                                                                                       \
  KERNEL void pool_##Real(ELEMENTS, MATRIX(dst), MATRIX(src), const int* map, int volume, int reduction,  \
                          const float* shares) {                                                          \
    if (item() < items)                                                                                   \
      pool<Real>(element(cols), MATRIX_OF(dst), MATRIX_OF(src), map, volume, reduction, shares);          \
  }
FOR_EACH_REAL(DIRECT)

// Finishes a convolution whose parts ran side by side (see conv.cuh).
KERNEL void add_parts(ELEMENTS, OUTPUT, const float* parts) {
  if (item() >= items) return;
  float sum = 0;
  for (int part = 0; part < kParts; part++) sum += parts[part * items + item()];
  Output<float> OUTPUT_OF.store(element(cols), sum);
}
