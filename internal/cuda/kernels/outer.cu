// outer_products of gradient.cu on the tensor cores. The factors are rounded as they are staged, and the sums
// are float32.
#include "mma.cuh"
#include "pairs.cuh"

// The depth of a product runs over the pairs. A word has one channel of two pairs, or of one in TF32.
constexpr int kStageWords = 16;
template <typename Type>
constexpr int kInWord = sizeof(typename Type::Bits) == 2 ? 2 : 1;

// The padding puts the words that a warp reads at once in different banks.
template <int kWidth>
using Staged = u32[kStageWords][kWidth + 8];

// Copies some columns of the listed rows, with zeros beyond the list and beyond `cols`.
template <typename Type, int kWidth>
INLINE void stage(Staged<kWidth>& to, const float* from, i64 stride, const int* rows, int count, int cols) {
  const int col = static_cast<int>(threadIdx.x) % kWidth;
#pragma unroll
  for (int i = 0; i < kStageWords * kWidth / kThreads; i++) {
    const int word = (i * kThreads + static_cast<int>(threadIdx.x)) / kWidth;
    u32 bits = 0;
#pragma unroll
    for (int k = 0; k < kInWord<Type>; k++) {
      const int pair = word * kInWord<Type> + k;
      const float v = pair < count && col < cols ? from[rows[pair] * stride + col] : 0.0F;
      bits |= static_cast<u32>(Type::narrow(v)) << (16 * k);
    }
    to[word][col] = bits;
  }
}

// Returns a lane's part of 8 words, for two channels that lie so far apart, as the left side of mma has it.
template <typename Type, int kWidth>
INLINE Fragments fragments(const Staged<kWidth>& from, int word, int channel, int apart) {
  return rounded(Type{}, Fragments{{from[word][channel], from[word][channel + apart], from[word + 4][channel],
                                    from[word + 4][channel + apart]}});
}

// A warp has 16 input channels of the square, and kAcross times 8 output channels.
template <typename Type, int kWidth>
INLINE void outer_products(const Outer& o) {
  constexpr int kDown = kWidth / 16;
  constexpr int kAcross = kWidth / 8 * kDown / (kThreads / kWarp);
  __shared__ Pairs pairs;
  __shared__ Staged<kWidth> xs;
  __shared__ Staged<kWidth> dys;
  const Square square = o.square(kWidth);
  const int lane = static_cast<int>(threadIdx.x) % kWarp;
  const int warp = static_cast<int>(threadIdx.x) / kWarp;
  const int own_in = warp % kDown * 16;
  const int own_out = warp / kDown * kAcross * 8;

  float own[kAcross][4] = {};
#pragma unroll 1
  for (i64 first = square.start; first < square.end; first += kThreads) {
    const int count = pairs.list(o, square, first);
#pragma unroll 1
    for (int done = 0; done < count; done += kStageWords * kInWord<Type>) {
      __syncthreads();
      stage<Type, kWidth>(xs, o.x + square.in, o.x_stride, pairs.in + done, count - done,
                          o.depth - square.in);
      stage<Type, kWidth>(dys, o.dy + square.out, o.dy_stride, pairs.out + done, count - done,
                          o.cols - square.out);
      __syncthreads();
#pragma unroll
      for (int word = 0; word < kStageWords; word += 8) {
        const Fragments left = fragments<Type, kWidth>(xs, word + lane % 4, own_in + lane / 4, 8);
#pragma unroll
        for (int j = 0; j < kAcross; j++) {
          const Fragments right =
              fragments<Type, kWidth>(dys, word + lane % 4, own_out + 8 * j + lane / 4, 0);
          mma(Type{}, own[j], left, right.of[0], right.of[2]);
        }
      }
    }
  }
#pragma unroll
  for (int i = 0; i < kAcross * 4; i++) {
    o.store(square.in + own_in + i % 4 / 2 * 8 + lane / 4,
            square.out + own_out + i / 4 * 8 + lane % 4 * 2 + i % 2, own[i / 4][i % 4]);
  }
}

#define ROUNDED(Type, name)                                                    \
  KERNEL void outer_##name##_32(OUTER) { outer_products<Type, 32>(OUTER_OF); } \
  KERNEL void outer_##name##_64(OUTER) { outer_products<Type, 64>(OUTER_OF); }
ROUNDED(F16, f16)
#if __CUDA_ARCH__ >= 800
ROUNDED(BF16, bf16)
ROUNDED(TF32, tf32)
#endif
