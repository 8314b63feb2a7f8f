// Kernels that move elements without looking at them.
#include "common.cuh"

// Sets row i of dst to row order[i] of src, or fills it where that is negative. A null order is the identity.
template <typename Bits>
INLINE void copy_rows(i64 items, i64 cols, Bits* dst, i64 dst_stride, const Bits* src, i64 src_stride,
                      const int* order, Bits fill) {
  const i64 i = item();
  if (i >= items) return;
  const i64 row = i / cols;
  const i64 col = i % cols;
  const i64 from = order == nullptr ? row : order[row];
  dst[row * dst_stride + col] = from < 0 ? fill : src[from * src_stride + col];
}

// Lays out (volume, cin, cout) weights as conv.cuh reads them: by position, by step, by output channel, and
// then the step's input channels, with zeros as padding.
template <typename Bits>
INLINE void pack_weights(i64 items, Bits* packed, const Bits* weights, i64 stride, int cin, int cout,
                         int steps, int padded_cout) {
  const i64 i = item();
  if (i >= items) return;
  constexpr int kStep = kStepBytes / sizeof(Bits);
  const i64 out = i / kStep % padded_cout;
  const i64 slab = i / kStep / padded_cout;
  const i64 in = slab % steps * kStep + i % kStep;
  packed[i] = in < cin && out < cout ? weights[(slab / steps * cin + in) * stride + out] : 0;
}

// Puts the input rows of each output side by side, with zeros for those that are absent and as padding.
template <typename Bits>
INLINE void unfold(i64 items, i64 cols, Bits* dst, const Bits* src, i64 src_stride, int depth, const int* map,
                   int volume) {
  const i64 i = item();
  if (i >= items) return;
  const int col = static_cast<int>(i % cols);
  const int from = col < volume * depth ? map[i / cols * volume + col / depth] : -1;
  dst[i] = from < 0 ? 0 : src[from * src_stride + col % depth];
}

constexpr int kMaxRank = 6;  // backend.MaxRank

struct Axis {
  i64 size, stride;
};
#define AXIS(k) i64 size_##k, i64 stride_##k
#define AXIS_OF(k) {size_##k, stride_##k}

// See backend.Rearrange. The result's last axis comes first here, and those that are not in use have size 1.
template <typename Bits>
INLINE void rearrange(i64 items, Bits* dst, const Bits* src, const Axis (&axes)[kMaxRank]) {
  const i64 i = item();
  if (i >= items) return;
  i64 rest = i;
  i64 from = 0;
#pragma unroll
  for (const Axis axis : axes) {
    if (axis.size == 1) break;
    from += rest % axis.size * axis.stride;
    rest /= axis.size;
  }
  dst[i] = src[from];
}

#define MOVING(Bits)                                                                                        \
  KERNEL void copy_rows_##Bits(i64 items, i64 cols, Bits dst[], i64 dst_stride, const Bits src[],           \
                               i64 src_stride, const int* order, u64 fill) {                                \
    copy_rows<Bits>(items, cols, dst, dst_stride, src, src_stride, order, static_cast<Bits>(fill));         \
  }                                                                                                         \
  KERNEL void pack_weights_##Bits(i64 items, Bits packed[], const Bits weights[], i64 stride, int cin,      \
                                  int cout, int steps, int padded_cout) {                                   \
    pack_weights<Bits>(items, packed, weights, stride, cin, cout, steps, padded_cout);                      \
  }                                                                                                         \
  KERNEL void unfold_##Bits(i64 items, i64 cols, Bits dst[], const Bits src[], i64 src_stride, int depth,   \
                            const int* map, int volume) {                                                   \
    unfold<Bits>(items, cols, dst, src, src_stride, depth, map, volume);                                    \
  }                                                                                                         \
  KERNEL void rearrange_##Bits(i64 items, Bits dst[], const Bits src[], AXIS(0), AXIS(1), AXIS(2), AXIS(3), \
                               AXIS(4), AXIS(5)) {                                                          \
    const Axis axes[] = {AXIS_OF(0), AXIS_OF(1), AXIS_OF(2), AXIS_OF(3), AXIS_OF(4), AXIS_OF(5)};           \
    rearrange<Bits>(items, dst, src, axes);                                                                 \
  }
MOVING(u8)
MOVING(u16)
MOVING(u32)
MOVING(u64)
