// Convolution as an output-stationary implicit GEMM.
//
// A block owns a tile of output rows (see tiles.cu) by kCols channels, and keeps its sums in registers. It
// takes the tile's kernel positions in order, and the input channels kStepBytes at a time. While it
// multiplies one step from shared memory, it loads the next ones. Absent neighbours are loaded as zeros, so a
// row's sum does not depend on the rows that it shares a tile with.
//
// A deep layer sums kParts ranges of positions apart, and then adds those in order. One block can do that,
// or, where there are too few tiles to fill the card, a block for each part and then add_parts. The bits are
// the same.
//
// A Math type supplies the multiplication: see fma.cuh and mma.cuh.
#pragma once
#include "loader.cuh"

// A warp stores a few rows at a time, with its lanes on adjacent channels.
template <typename Type, int kCols>
INLINE void store_tile(const Conv& conv, const Sums<kCols>& sums) {
  using Bits = typename Type::Bits;
  constexpr int kBatch = 8;
#pragma unroll 1
  for (u32 first = threadIdx.x / kWarp * kBatch; first < kTileRows; first += kConvThreads / kWarp * kBatch) {
    int rows[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; i++) {
      const i64 rank = static_cast<i64>(blockIdx.x) * kTileRows + first + i;
      rows[i] = -1;
      if (rank < conv.outputs) rows[i] = conv.order == nullptr ? static_cast<int>(rank) : conv.order[rank];
    }
#pragma unroll 1
    for (u32 col = threadIdx.x % kWarp; col < kCols; col += kWarp) {
      const int channel = static_cast<int>(block_of_channels(conv) * kCols + col);
      if (channel >= conv.cout) break;
      // The residual may be the result itself, so the compiler would not start these loads early.
      const auto* residual = static_cast<const Bits*>(conv.residual);
      float added[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; i++) {
        const bool adds = residual != nullptr && rows[i] >= 0;
        added[i] = adds ? Type::widen(residual[rows[i] * conv.residual_stride + channel]) : kNothing;
      }
      const auto epilogue = Epilogue<float>::of(channel, conv.scales, conv.shifts, conv.slope);
#pragma unroll
      for (int i = 0; i < kBatch; i++) {
        const Bits result = Type::narrow(epilogue(sums[first + i][col], added[i]));
        if (rows[i] >= 0) static_cast<Bits*>(conv.dst)[rows[i] * conv.dst_stride + channel] = result;
      }
    }
  }
}

constexpr int kStages = kAsync ? 3 : 2;

// Multiplies all of a loader's steps, and leaves shared memory free.
template <typename Math, typename Type, int kCols>
INLINE void accumulate(Math& math, Loader<Type, kCols> loader, Step<kCols> (&stages)[kStages]) {
  constexpr int kAhead = kStages - 1;
  const int steps = loader.steps_left();
  u32 filling = 0;
#pragma unroll 1
  for (int step = -kAhead; step < steps; step++) {
    const bool more = step + kAhead < steps;
    const u32 ready = filling + 1 == kStages ? 0 : filling + 1;
    if constexpr (kAsync) asm volatile("cp.async.wait_group %0;" ::"n"(kAhead - 1) : "memory");
    __syncthreads();  // all have brought this step, and are done with the last
    if (more) loader.fetch(stages[filling]);
    if constexpr (kAsync) asm volatile("cp.async.commit_group;" ::: "memory");
    if (step >= 0) math.multiply(stages[ready]);
    if (more && !kAsync) loader.land(stages[filling]);
    filling = ready;
  }
  __syncthreads();
}

// With `parts`, the grid has the blocks of channels once for each part, and the sums go there as they are.
template <template <typename, int> class Math, typename Type, int kCols, bool kDeep>
INLINE void convolve(Conv conv, float* parts) {
  __shared__ union {
    Step<kCols> stages[kStages];
    Sums<kCols> sums;
  } shared;
  Math<Type, kCols> math;
  const int first = static_cast<int>(blockIdx.y) / conv.blocks;
  if constexpr (kDeep) {
#pragma unroll 1
    for (int part = first; part < (parts == nullptr ? kParts : first + 1); part++) {
      Math<Type, kCols> own;
      accumulate(own,
                 Loader<Type, kCols>(conv, conv.volume * part / kParts, conv.volume * (part + 1) / kParts),
                 shared.stages);
      math.add(own);
    }
  } else {
    accumulate(math, Loader<Type, kCols>(conv, 0, conv.volume), shared.stages);
  }
  math.spill(shared.sums);
  __syncthreads();
  if (!kDeep || parts == nullptr) return store_tile<Type, kCols>(conv, shared.sums);
  conv.dst = parts + static_cast<i64>(first) * conv.outputs * conv.cout;
  conv.dst_stride = conv.cout;
  conv.scales = conv.shifts = nullptr;
  conv.residual = nullptr;
  conv.slope = 1;
  store_tile<F32, kCols>(conv, shared.sums);
}

// Defines a kernel, on a grid of tiles by blocks of channels.
#define CONV(name, Math, Type, kCols, kDeep)                                                              \
  KERNEL void __launch_bounds__(kConvThreads)                                                             \
      name(void* dst, i64 dst_stride, const void* src, i64 src_stride, const uint4* weights, int outputs, \
           int cin, int cout, int volume, const int* order, const int* positions, const int* lists,       \
           const float* scales, const float* shifts, const void* residual, i64 residual_stride,           \
           double slope, int blocks, float* parts) {                                                      \
    convolve<Math, Type, kCols, kDeep>(                                                                   \
        {dst, dst_stride, src, src_stride, weights, outputs, cin, cout, volume, order, positions, lists,  \
         scales, shifts, residual, residual_stride, slope, blocks},                                       \
        parts);                                                                                           \
  }

#define CONVS(Math, Type)                \
  CONV(conv_32, Math, Type, 32, false)   \
  CONV(conv_64, Math, Type, 64, false)   \
  CONV(conv_96, Math, Type, 96, false)   \
  CONV(conv_128, Math, Type, 128, false) \
  CONV(conv_deep, Math, Type, 128, true)
