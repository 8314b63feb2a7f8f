// Lists of cells to be sorted (see sort.cu), and comparing cells.
#include "reach.cuh"

KERNEL void list_cells(i64 items, Cell* keys, int* rows, const Cell* cells, int first_row) {
  const i64 i = item();
  if (i >= items) return;
  keys[first_row + i] = cells[i];
  rows[first_row + i] = first_row + static_cast<int>(i);
}

// Lists the outputs that each input feeds.
KERNEL void list_outputs(i64 items, Cell* keys, int* rows, const Cell* inputs, REACH) {
  if (item() >= items) return;
  const int entry = static_cast<int>(item());
  Cell cell{};
  rows[entry] = REACH_OF.follow(inputs, entry, cell) ? entry : ~entry;
  keys[entry] = cell;
}

// A row's group is the batch of its key, and a row that has none goes in one after the last. visits may be
// null.
KERNEL void list_members(i64 items, Cell* keys, int* rows, const int* group_of, int groups,
                         const int* visits) {
  const i64 i = item();
  if (i >= items) return;
  const int row = visits == nullptr ? static_cast<int>(i) : visits[i];
  keys[i] = {group_of[row] < 0 ? groups : min(group_of[row], groups), {}};
  rows[i] = row;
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
