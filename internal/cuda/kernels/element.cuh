// The float types, and the epilogue that every kernel applies before it stores one.
#pragma once

#include "common.cuh"

// Each type says how it is stored, and converts to and from float32, rounding to nearest even.
struct F32 {
  using Bits = u32;
  static INLINE float widen(Bits bits) { return __uint_as_float(bits); }
  static INLINE Bits narrow(float v) { return __float_as_uint(v); }
};

// Stored as float32, but multiplied with 10 bits of mantissa.
struct TF32 : F32 {};

struct F16 {
  using Bits = u16;
  static INLINE float widen(Bits bits) {
    float v = 0;
    asm("cvt.f32.f16 %0, %1;" : "=f"(v) : "h"(bits));
    return v;
  }
  static INLINE Bits narrow(float v) {
    Bits bits = 0;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(v));
    return bits;
  }
};

// In integer arithmetic, because sm_75 has no instruction for it.
struct BF16 {
  using Bits = u16;
  static INLINE float widen(Bits bits) { return __uint_as_float(static_cast<u32>(bits) << 16); }
  static INLINE Bits narrow(float v) {
    const u32 bits = __float_as_uint(v);
    return isnan(v) ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  }
};

// Adding this changes nothing, not even the sign of a zero.
constexpr float kNothing = -0.0F;

// One channel's part of backend.Epilogue. The vectors may be null. Of the activations it has those that are
// linear below zero: a slope of 1 is none, and 0 is ReLU.
template <typename Real>
struct Epilogue {
  Real scale, shift, slope;

  static INLINE Epilogue of(i64 channel, const Real* scales, const Real* shifts, double slope) {
    return {scales == nullptr ? 1 : scales[channel], shifts == nullptr ? kNothing : shifts[channel],
            static_cast<Real>(slope)};
  }

  INLINE Real operator()(Real v, Real residual) const {
    v = fma(v, scale, shift) + residual;
    if (v < 0) return slope == 0 ? 0 : v * slope;
    return v;
  }
};
