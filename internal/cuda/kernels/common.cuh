// Types and helpers for every kernel. Kernels take only scalars and pointers, and all offsets are 64-bit.
#pragma once

#include <cstdint>

#define KERNEL extern "C" __global__
#define INLINE __device__ __forceinline__

using i64 = std::int64_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

// These equal the constants in kernels.go.
constexpr int kThreads = 256;     // in a block, unless a kernel says otherwise
constexpr int kTileRows = 64;     // output rows in a tile of a convolution
constexpr int kStepBytes = 64;    // of each input row, in one step of a convolution
constexpr int kReduceRows = 256;  // in a block of a sum across rows: backend.ReduceRows
constexpr int kMaskBits = 64;     // in the neighbour mask that rows are sorted by

constexpr int kParts = 3;  // of the kernel positions, in a deep convolution
constexpr int kWarp = 32;

// The item of a kernel that has one thread for each.
INLINE i64 item() { return static_cast<i64>(blockIdx.x) * kThreads + threadIdx.x; }
