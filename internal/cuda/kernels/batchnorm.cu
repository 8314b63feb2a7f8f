// Batch norm in training, and the sums that biases need: see backend.Learner. All but blend have a thread for
// each channel, which finishes what column_sums in gradient.cu has begun.
#include "matrix.cuh"

struct Sums {
  double sum, product;
};

INLINE Sums add_blocks(const double* partials, i64 blocks, i64 channels) {
  Sums sums{};
#pragma unroll 4
  for (i64 block = 0; block < blocks; block++) {
    sums.sum += partials[2 * block * channels + item()];
    sums.product += partials[(2 * block + 1) * channels + item()];
  }
  return sums;
}

INLINE double of_channel(Matrix vector, double absent = 0) {
  return vector.data == nullptr ? absent : vector.load<double>({0, item()});
}

KERNEL void total_columns(i64 items, MATRIX(dst), const double* partials, i64 blocks, int products) {
  if (item() >= items) return;
  const Sums sums = add_blocks(partials, blocks, items);
  MATRIX_OF(dst).store({0, item()}, products != 0 ? sums.product : sums.sum);
}

KERNEL void measure(i64 items, double* statistics, const double* partials, i64 blocks, double rows) {
  if (item() >= items) return;
  const Sums sums = add_blocks(partials, blocks, items);
  const double mean = sums.sum / rows;
  statistics[item()] = mean;
  statistics[items + item()] = larger(sums.product / rows - mean * mean, 0.0);
}

KERNEL void norm_scaling(i64 items, MATRIX(dst), MATRIX(mean), MATRIX(variance), MATRIX(weight), MATRIX(bias),
                         double eps) {
  if (item() >= items) return;
  const double scale = of_channel(MATRIX_OF(weight), 1) / sqrt(of_channel(MATRIX_OF(variance)) + eps);
  MATRIX_OF(dst).store({0, item()}, scale);
  MATRIX_OF(dst).store({1, item()}, of_channel(MATRIX_OF(bias)) - of_channel(MATRIX_OF(mean)) * scale);
}

// The partial sums are those of dy and dy·x.
KERNEL void norm_gradients(i64 items, MATRIX(d_weight), MATRIX(d_bias), MATRIX(factors),
                           const double* partials, i64 blocks, double rows, MATRIX(mean), MATRIX(variance),
                           MATRIX(weight), double eps) {
  if (item() >= items) return;
  const Sums sums = add_blocks(partials, blocks, items);
  const double mean = of_channel(MATRIX_OF(mean));
  const double inverse = 1 / sqrt(of_channel(MATRIX_OF(variance)) + eps);
  const double d_weight = (sums.product - mean * sums.sum) * inverse;
  const double a = of_channel(MATRIX_OF(weight), 1) * inverse;
  const double b = -a * inverse * d_weight / rows;
  MATRIX_OF(d_weight).store({0, item()}, d_weight);
  MATRIX_OF(d_bias).store({0, item()}, sums.sum);
  MATRIX_OF(factors).store({0, item()}, a);
  MATRIX_OF(factors).store({1, item()}, b);
  MATRIX_OF(factors).store({2, item()}, -a * sums.sum / rows - b * mean);
}

template <typename Real>
INLINE Real blend(i64 col, Real a, Real b, const Real* scale_a, const Real* scale_b, const Real* shift) {
  // The product is rounded, as it is in an Epilogue.
  return fma(b, scale_b[col], static_cast<Real>(kNothing)) + fma(a, scale_a[col], shift[col]);
}

#define BLEND(Real)                                                                                  \
  KERNEL void blend_##Real(ELEMENTS, MATRIX(dst), MATRIX(a), MATRIX(b), const Real* scale_a,         \
                           const Real* scale_b, const Real* shift) {                                 \
    if (item() >= items) return;                                                                     \
    const Element at = element(cols);                                                                \
    MATRIX_OF(dst).store(at, blend(at.col, MATRIX_OF(a).load<Real>(at), MATRIX_OF(b).load<Real>(at), \
                                   scale_a, scale_b, shift));                                        \
  }
FOR_EACH_REAL(BLEND)
