// Convolution on the tensor cores, with float32 sums.
#pragma once
#include "conv.cuh"

// Four matrices with eight rows of 16 bytes, spread over a warp.
struct Fragments {
  u32 of[4];
};

// Lanes 8i to 8i+7 name the rows of matrix i.
INLINE Fragments load_fragments(const uint4& row) {
  Fragments f{};
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(f.of[0]), "=r"(f.of[1]), "=r"(f.of[2]), "=r"(f.of[3])
               : "r"(static_cast<u32>(__cvta_generic_to_shared(&row)))
               : "memory");
  return f;
}

template <typename Type>
INLINE Fragments rounded(Type /*tag*/, Fragments f) {
  return f;
}

// These add a product with 16 rows, 8 columns and 32 bytes of depth to sums.
#if __CUDA_ARCH__ >= 800
#define MMA(Type, shape, name)                                                                \
  INLINE void mma(Type /*tag*/, float (&sums)[4], const Fragments& a, u32 b0, u32 b1) {       \
    asm volatile("mma.sync.aligned." shape ".row.col.f32." name "." name                      \
                 ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"       \
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])                 \
                 : "r"(a.of[0]), "r"(a.of[1]), "r"(a.of[2]), "r"(a.of[3]), "r"(b0), "r"(b1)); \
  }
MMA(F16, "m16n8k16", "f16")
MMA(BF16, "m16n8k16", "bf16")
MMA(TF32, "m16n8k8", "tf32")

// The tensor cores would cut the low bits off, which biases every sum.
INLINE Fragments rounded(TF32 /*tag*/, Fragments f) {
  for (u32& v : f.of) asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(v) : "f"(__uint_as_float(v)));
  return f;
}
#else
INLINE void half_mma(float (&sums)[4], u32 a0, u32 a1, u32 b) {
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a0), "r"(a1), "r"(b));
}

INLINE void mma(F16 /*tag*/, float (&sums)[4], const Fragments& a, u32 b0, u32 b1) {
  half_mma(sums, a.of[0], a.of[1], b0);
  half_mma(sums, a.of[2], a.of[3], b1);
}
#endif

// Each of the four warps has half of the tile's rows and half of its channels.
template <typename Type, int kCols>
class TensorCores {
 public:
  INLINE void multiply(Step<kCols>& step) {
    const u32 lane = threadIdx.x % kWarp;
#pragma unroll
    for (u32 chunk = 0; chunk < kChunks; chunk += 2) {
      Fragments inputs[kDown];
#pragma unroll
      for (int i = 0; i < kDown; i++)
        inputs[i] = rounded(Type{}, load_fragments(step.inputs.at(row(i) + lane % 16, chunk + lane / 16)));
#pragma unroll
      for (int j = 0; j < kAcross; j += 2) {
        const Fragments weights = rounded(
            Type{}, load_fragments(step.weights.at(col(j) + lane / 16 * 8 + lane % 8, chunk + lane / 8 % 2)));
#pragma unroll
        for (int i = 0; i < kDown; i++) {
          mma(Type{}, sums_[i][j], inputs[i], weights.of[0], weights.of[1]);
          mma(Type{}, sums_[i][j + 1], inputs[i], weights.of[2], weights.of[3]);
        }
      }
    }
  }

  INLINE void add(const TensorCores& other) {
#pragma unroll
    for (int i = 0; i < kDown * kAcross * 4; i++)
      sums_[i / 4 / kAcross][i / 4 % kAcross][i % 4] += other.sums_[i / 4 / kAcross][i / 4 % kAcross][i % 4];
  }

  INLINE void spill(Sums<kCols>& sums) const {
    const u32 lane = threadIdx.x % kWarp;
#pragma unroll
    for (int i = 0; i < kDown; i++) {
#pragma unroll
      for (int j = 0; j < kAcross; j++) {
#pragma unroll
        for (int k = 0; k < 4; k++)
          sums[row(i) + k / 2 * 8 + lane / 4][col(j) + lane % 4 * 2 + k % 2] = sums_[i][j][k];
      }
    }
  }

 private:
  static constexpr int kDown = kTileRows / 2 / 16;
  static constexpr int kAcross = kCols / 2 / 8;

  // The corner of the warp's 16×8 product (i, j).
  static INLINE u32 row(int i) { return (threadIdx.x / kWarp / 2 * kDown + i) * 16; }
  static INLINE u32 col(int j) { return (threadIdx.x / kWarp % 2 * kAcross + j) * 8; }

  float sums_[kDown][kAcross][4] = {};
};
