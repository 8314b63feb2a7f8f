// Convolution with float32 fused multiply-adds.
#pragma once
#include "conv.cuh"

// The threads are a grid of 8 by 16, and each has every 8th row and every 16th channel of the tile.
template <typename Type, int kCols>
class Fma {
 public:
  INLINE void multiply(Step<kCols>& step) {
#pragma unroll 1
    for (u32 chunk = 0; chunk < kChunks; chunk++) {
      uint4 weights[kOwnCols];
#pragma unroll
      for (int j = 0; j < kOwnCols; j++) weights[j] = step.weights.at(col(j), chunk);
#pragma unroll
      for (int i = 0; i < kOwnRows; i++) {
        const uint4 inputs = step.inputs.at(row(i), chunk);
#pragma unroll
        for (int k = 0; k < 4 * kPerWord; k++) {
#pragma unroll
          for (int j = 0; j < kOwnCols; j++) {
            sums_[i][j] = fmaf(element(inputs, k), element(weights[j], k), sums_[i][j]);
          }
        }
      }
    }
  }

  INLINE void add(const Fma& other) {
#pragma unroll
    for (int i = 0; i < kOwnRows; i++) {
#pragma unroll
      for (int j = 0; j < kOwnCols; j++) sums_[i][j] += other.sums_[i][j];
    }
  }

  INLINE void spill(Sums<kCols>& sums) const {
#pragma unroll
    for (int i = 0; i < kOwnRows; i++) {
#pragma unroll
      for (int j = 0; j < kOwnCols; j++) sums[row(i)][col(j)] = sums_[i][j];
    }
  }

 private:
  using Bits = typename Type::Bits;
  static constexpr int kAcross = 16;
  static constexpr int kDown = kConvThreads / kAcross;
  static constexpr int kOwnRows = kTileRows / kDown;
  static constexpr int kOwnCols = kCols / kAcross;
  static constexpr int kPerWord = 4 / sizeof(Bits);

  static INLINE u32 row(int i) { return i * kDown + threadIdx.x / kAcross; }
  static INLINE u32 col(int j) { return j * kAcross + threadIdx.x % kAcross; }

  static INLINE float element(uint4 chunk, int k) {
    const u32 words[] = {chunk.x, chunk.y, chunk.z, chunk.w};
    return Type::widen(static_cast<Bits>(words[k / kPerWord] >> (k % kPerWord * 16)));
  }

  float sums_[kOwnRows][kOwnCols] = {};
};
