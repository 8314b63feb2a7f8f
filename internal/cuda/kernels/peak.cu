// Multiply-adds that wait neither for memory nor for each other, to measure the card by. `bits` is a factor
// that the compiler cannot know.
#include "mma.cuh"

constexpr int kChains = 8;

KERNEL void peak_f32(float* result, int rounds, u32 bits) {
  const float factor = __uint_as_float(bits);
  float sums[kChains];
  for (int i = 0; i < kChains; i++) sums[i] = static_cast<float>(threadIdx.x + i);
#pragma unroll 32
  for (int round = 0; round < rounds; round++) {
    for (float& sum : sums) sum = fmaf(sum, factor, factor);
  }
  float total = 0;
  for (const float sum : sums) total += sum;
  result[item()] = total;
}

template <typename Type>
INLINE void on_tensor_cores(float* result, int rounds, u32 bits) {
  float sums[kChains][4] = {};
  for (int i = 0; i < kChains; i++) sums[i][0] = static_cast<float>(i);
#pragma unroll 2
  for (int round = 0; round < rounds; round++) {
    for (auto& chain : sums) mma(Type{}, chain, {{bits, bits, bits, bits}}, bits, bits);
  }
  float total = 0;
  for (const auto& chain : sums) total += chain[0];
  result[item()] = total;
}

KERNEL void peak_f16(float* result, int rounds, u32 bits) { on_tensor_cores<F16>(result, rounds, bits); }

#if __CUDA_ARCH__ >= 800
KERNEL void peak_bf16(float* result, int rounds, u32 bits) { on_tensor_cores<BF16>(result, rounds, bits); }
KERNEL void peak_tf32(float* result, int rounds, u32 bits) { on_tensor_cores<TF32>(result, rounds, bits); }
#endif
