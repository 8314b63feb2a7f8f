// Lists of cells to be sorted (see sort.cu), and comparing cells.
#include "cell.cuh"

KERNEL void list_cells(i64 items, Cell* keys, int* rows, const Cell* cells, int first_row) {
  const i64 i = item();
  if (i >= items) return;
  keys[first_row + i] = cells[i];
  rows[first_row + i] = first_row + static_cast<int>(i);
}

// An input has an entry for each choice on each axis. This returns the input of one, and sets its choices.
INLINE int input_of(i64 entry, u64 choices, int (&choice)[3]) {
  int rest = static_cast<int>(entry);
  for (int axis = 0; axis < 3; axis++) {
    choice[axis] = rest % on_axis(choices, axis);
    rest /= on_axis(choices, axis);
  }
  return rest;
}

// Lists the outputs that each input feeds. On each axis the kernel positions that divide evenly are `period`
// apart, so an input has a place in the list for each of `choices` of them.
KERNEL void list_outputs(i64 items, Cell* keys, int* rows, const Cell* inputs, u64 size, u64 stride,
                         u64 padding, u64 dilation, u64 period, u64 choices, int transposed, AXES(int, lo),
                         AXES(int, hi)) {
  const i64 i = item();
  if (i >= items) return;
  int choice[3];
  Cell cell = inputs[input_of(i, choices, choice)];
  const int lo[] = AXES_OF(lo);
  const int hi[] = AXES_OF(hi);
  bool found = true;
#pragma unroll
  for (int axis = 0; axis < 3; axis++) {
    const i64 input = cell.at[axis];
    const int step = on_axis(stride, axis);
    const int end = min((choice[axis] + 1) * on_axis(period, axis), on_axis(size, axis));
    bool reaches = false;
#pragma unroll 1
    for (int k = choice[axis] * on_axis(period, axis); k < end && !reaches; k++) {
      const i64 offset = static_cast<i64>(k) * on_axis(dilation, axis) - on_axis(padding, axis);
      const i64 output = transposed != 0 ? input * step + offset : (input - offset) / step;
      reaches =
          (transposed != 0 || output * step + offset == input) && lo[axis] <= output && output <= hi[axis];
      cell.at[axis] = static_cast<int>(output);
    }
    found = found && reaches;
  }
  keys[i] = cell;
  rows[i] = static_cast<int>(found ? i : ~i);
}

// One axis of an undilated strided layer. This equals stride in descend.go.
struct Stride {
  i64 size, step, padding, lo, hi;
};

// Lists the cells that each input leads to after some layers, which have three Strides each. On each axis
// those are an interval of up to `choices` cells. blockIdx.y counts the layers after the first, and picks the
// level's range of batch numbers (see group.cu).
KERNEL void list_levels(i64 items, Cell* keys, int* rows, const Cell* inputs, const Stride* strides,
                        u64 choices, int first_batch, int level_batches) {
  const i64 i = item();
  if (i >= items) return;
  int choice[3];
  Cell cell = inputs[input_of(i, choices, choice)];
  cell.batch = cell.batch - first_batch + static_cast<int>(blockIdx.y) * level_batches;
  bool found = true;
#pragma unroll
  for (int axis = 0; axis < 3; axis++) {
    i64 lo = cell.at[axis];
    i64 hi = lo;
#pragma unroll 1
    for (u32 layer = 0; layer <= blockIdx.y && lo <= hi; layer++) {
      const Stride s = strides[3 * layer + axis];
      lo = max(floor_div(lo + s.padding - s.size + s.step, s.step), s.lo);
      hi = min(floor_div(hi + s.padding, s.step), s.hi);
    }
    found = found && lo + choice[axis] <= hi;
    cell.at[axis] = static_cast<int>(lo + choice[axis]);
  }
  keys[blockIdx.y * items + i] = cell;
  rows[blockIdx.y * items + i] = found ? 0 : -1;
}

KERNEL void count_differences(i64 items, const Cell* a, const Cell* b, int* count) {
  const i64 i = item();
  const int in_block = __syncthreads_count(i < items && !(a[i] == b[i]));
  if (threadIdx.x == 0 && in_block > 0) atomicAdd(count, in_block);
}

// extent starts as eight zeros, and gets the greatest in_order of each column, and then of its complement.
// rows may be null, if no entry is absent.
KERNEL void bound_cells(i64 items, const Cell* cells, const int* rows, u32* extent) {
  const i64 at = min(item(), items - 1);
  const Cell cell = cells[at];
  const bool present = rows == nullptr || rows[at] >= 0;
  const int columns[] = {cell.batch, cell.at[0], cell.at[1], cell.at[2]};
#pragma unroll
  for (int i = 0; i < 8; i++) {
    const u32 column = in_order(columns[i % 4]);
    u32 v = present ? column ^ (i < 4 ? 0 : ~0U) : 0;
    for (int distance = 1; distance < kWarp; distance *= 2) v = max(v, __shfl_xor_sync(~0U, v, distance));
    if (threadIdx.x % kWarp == 0) atomicMax(&extent[i], v);
  }
}

// Finds where each batch starts in sorted cells.
KERNEL void find_batches(i64 items, int* starts, const Cell* cells, int n) {
  const i64 batch = item();
  if (batch < items)
    starts[batch] = lower_bound(cells, n, {static_cast<int>(batch), {INT32_MIN, INT32_MIN, INT32_MIN}});
}
