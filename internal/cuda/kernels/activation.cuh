// The functions of package activation that Epilogue lacks, and the slopes of all.
#pragma once

#include "common.cuh"

enum Activation : u8 {
  kReLU = 1,
  kLeakyReLU,
  kSigmoid,
  kSiLU,
  kTanh,
  kGELU,
  kGELUTanh,
  kGELUFast,
  kSoftplus,
  kExp,
  kRound,
  kInverseSqrt,
  kSqrt,
  kLog,
  kAbs,
  kReciprocal,
  kELU,
  kClamp,
  kAbove
};

template <typename Real>
INLINE Real activate(Real x, int kind, Real alpha, Real threshold) {
  const auto constant = [](double v) { return static_cast<Real>(v); };
  Real gate = x;  // what goes into the sigmoid
  switch (kind) {
    case kTanh:
      return tanh(x);
    case kGELU:
      return x * erfc(x * constant(-0.7071067811865476)) / 2;
    case kSoftplus:
      return alpha * x > threshold ? x
                                   : (fmax(alpha * x, constant(0)) + log1p(exp(-fabs(alpha * x)))) / alpha;
    case kExp:
      return exp(x);
    case kRound:
      return rint(x);
    case kInverseSqrt:
      return 1 / sqrt(x);
    case kSqrt:
      return sqrt(x);
    case kLog:
      return log(x);
    case kAbs:
      return fabs(x);
    case kReciprocal:
      return 1 / x;
    case kELU:
      return x < 0 ? alpha * expm1(x) : x;
    case kClamp:  // not fmin and fmax, which drop NaN
      if (x < alpha) return alpha;
      return x > threshold ? threshold : x;
    case kAbove:
      return x > alpha ? 1 : 0;
    case kGELUTanh:  // (1 + tanh u)/2 is the sigmoid of 2u
      gate = constant(1.5957691216057308) * (x + constant(0.044715) * x * x * x);
      break;
    case kGELUFast:
      gate = constant(1.702) * x;
      break;
    case kSigmoid:
    case kSiLU:
      break;
    default:
      return x;
  }
  return (kind == kSigmoid ? 1 : x) / (1 + exp(-gate));
}

// The derivative, as activation.Func.Slope defines it.
template <typename Real>
INLINE Real slope_of(Real x, int kind, Real alpha, Real threshold) {
  const auto constant = [](double v) { return static_cast<Real>(v); };
  Real gate = x;  // what goes into the sigmoid
  Real rise = 1;  // and its own slope
  switch (kind) {
    case kReLU:
    case kLeakyReLU:
      return x <= 0 ? alpha : 1;
    case kGELU:
      return erfc(x * constant(-0.7071067811865476)) / 2 + x * exp(-x * x / 2) * constant(0.3989422804014327);
    case kExp:
      return exp(x);
    case kRound:
    case kAbove:
      return 0;
    case kInverseSqrt:
      return -1 / (2 * x * sqrt(x));
    case kSqrt:
      return 1 / (2 * sqrt(x));
    case kLog:
      return 1 / x;
    case kAbs:
      if (x < 0) return -1;
      return x > 0 ? 1 : 0;
    case kReciprocal:  // x² would overflow first
      return -(1 / x) * (1 / x);
    case kELU:
      return x <= 0 ? alpha * exp(x) : 1;
    case kClamp:
      return alpha <= x && x <= threshold ? 1 : 0;
    case kTanh:
      gate = 2 * x;
      break;
    case kSoftplus:
      gate = alpha * x;
      break;
    case kGELUTanh:
      gate = constant(1.5957691216057308) * (x + constant(0.044715) * x * x * x);
      rise = constant(1.5957691216057308) * (1 + constant(3 * 0.044715) * x * x);
      break;
    case kGELUFast:
      rise = constant(1.702);
      gate = rise * x;
      break;
    case kSigmoid:
    case kSiLU:
      break;
    default:
      return 1;
  }
  const Real open = 1 / (1 + exp(-gate));
  const Real shut = 1 / (1 + exp(gate));
  if (kind == kSoftplus) return gate > threshold ? 1 : open;
  if (kind == kSigmoid || kind == kTanh) return (kind == kTanh ? 4 : 1) * open * shut;
  return open * (1 + x * rise * shut);
}
