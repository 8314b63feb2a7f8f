// From rows of scores to classes.
#include "matrix.cuh"

constexpr int kNoClass = 255;  // backend.NoClass

// A thread has one point. confidences may be null.
KERNEL void classify(i64 items, u8* classes, float* confidences, MATRIX(src), int channels, const int* rows) {
  const i64 i = item();
  if (i >= items) return;
  const Matrix scores = MATRIX_OF(src);
  const i64 row = rows[i];
  int best = 0;
  float greatest = -INFINITY;
#pragma unroll 1
  for (int channel = 0; row >= 0 && channel < channels; channel++) {
    const auto v = scores.load<float>({row, channel});
    if (v > greatest) best = channel;
    greatest = larger(greatest, v);
  }
  const bool has_class = row >= 0 && greatest < INFINITY;
  classes[i] = has_class ? best : kNoClass;
  if (confidences == nullptr) return;
  float sum = 0;
#pragma unroll 1
  for (int channel = 0; has_class && channel < channels; channel++) {
    sum += expf(scores.load<float>({row, channel}) - greatest);
  }
  confidences[i] = has_class ? 1 / sum : NAN;
}
