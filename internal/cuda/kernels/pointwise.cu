// Functions of one element, or of two.
#include "activation.cuh"
#include "matrix.cuh"

template <typename Real>
INLINE void pointwise(Element at, const Output<Real>& out, Matrix src, int kind, double alpha,
                      double threshold) {
  const Real v = out.finish(at, src.load<Real>(at));
  out.dst.store(at, activate(v, kind, static_cast<Real>(alpha), static_cast<Real>(threshold)));
}

enum Binary : u8 { kAdd, kSub, kMul, kMinimum, kMaximum, kDiv };

template <typename Real>
INLINE Real combine(Real a, Real b, int f) {
  if (f == kMinimum) return -larger(-a, -b);
  if (f == kMaximum) return larger(a, b);
  if (f == kMul) return a * b;
  if (f == kDiv) return a / b;
  return f == kAdd ? a + b : a - b;
}

#define POINTWISE(Real)                                                                                    \
  KERNEL void pointwise_##Real(ELEMENTS, OUTPUT, MATRIX(src), int kind, double alpha, double threshold) {  \
    if (item() < items) pointwise<Real>(element(cols), OUTPUT_OF, MATRIX_OF(src), kind, alpha, threshold); \
  }                                                                                                        \
  KERNEL void combine_##Real(ELEMENTS, MATRIX(dst), MATRIX(a), MATRIX(b), int f) {                         \
    if (item() >= items) return;                                                                           \
    const Element at = element(cols);                                                                      \
    MATRIX_OF(dst).store(at, combine(MATRIX_OF(a).load<Real>(at), MATRIX_OF(b).load<Real>(at), f));        \
  }
FOR_EACH_REAL(POINTWISE)

// Casts between any two dtypes. Integers round to nearest even and saturate, and take NaN as 0.
KERNEL void cast(ELEMENTS, MATRIX(dst), MATRIX(src)) {
  if (item() >= items) return;
  const Element at = element(cols);
  const Matrix dst = MATRIX_OF(dst);
  const Matrix src = MATRIX_OF(src);
  double v = 0;
  switch (src.dtype) {
    case kInt32:
      v = src.as<int>(at);
      break;
    case kInt64:
      v = static_cast<double>(src.as<i64>(at));
      break;
    case kInt8:
      v = src.as<std::int8_t>(at);
      break;
    case kUint8:
      v = src.as<u8>(at);
      break;
    default:
      v = src.load<double>(at);
  }
  const long long whole = isnan(v) ? 0 : __double2ll_rn(v);
  const auto within = [whole](long long lo, long long hi) { return min(max(whole, lo), hi); };
  switch (dst.dtype) {
    case kInt32:
      dst.as<int>(at) = static_cast<int>(within(INT32_MIN, INT32_MAX));
      break;
    case kInt64:
      dst.as<i64>(at) = whole;
      break;
    case kInt8:
      dst.as<std::int8_t>(at) = static_cast<std::int8_t>(within(INT8_MIN, INT8_MAX));
      break;
    case kUint8:
      dst.as<u8>(at) = static_cast<u8>(within(0, UINT8_MAX));
      break;
    default:
      dst.store(at, v);
  }
}
