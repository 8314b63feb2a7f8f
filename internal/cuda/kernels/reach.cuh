// The cells that a cell leads to through a kernel.
#pragma once

#include "cell.cuh"

// On each axis the kernel positions that divide evenly are `period` apart, so an input has `choices` outputs
// at most. They are kept from lo to hi inclusive.
struct Reach {
  u64 size, stride, padding, dilation, period, choices;
  int transposed;
  int lo[3], hi[3];

  // An input has an entry for each choice on each axis.
  INLINE int entries() const { return on_axis(choices, 0) * on_axis(choices, 1) * on_axis(choices, 2); }

  // Sets cell to the output of an entry, and returns false if there is none.
  INLINE bool follow(const Cell* inputs, int entry, Cell& cell) const {
    cell = inputs[entry / entries()];
    bool found = true;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
      found = follow_axis(axis, entry % on_axis(choices, axis), cell.at[axis]) && found;
      entry /= on_axis(choices, axis);
    }
    return found;
  }

  INLINE bool follow_axis(int axis, int choice, int& at) const {
    const i64 input = at;
    const int step = on_axis(stride, axis);
    const int end = min((choice + 1) * on_axis(period, axis), on_axis(size, axis));
    bool reaches = false;
#pragma unroll 1
    for (int k = choice * on_axis(period, axis); k < end && !reaches; k++) {
      const i64 offset = static_cast<i64>(k) * on_axis(dilation, axis) - on_axis(padding, axis);
      const i64 output = transposed != 0 ? input * step + offset : (input - offset) / step;
      reaches =
          (transposed != 0 || output * step + offset == input) && lo[axis] <= output && output <= hi[axis];
      at = static_cast<int>(output);
    }
    return reaches;
  }
};
#define REACH                                                                                              \
  u64 size, u64 stride, u64 padding, u64 dilation, u64 period, u64 choices, int transposed, AXES(int, lo), \
      AXES(int, hi)
#define REACH_OF \
  Reach { size, stride, padding, dilation, period, choices, transposed, AXES_OF(lo), AXES_OF(hi) }
