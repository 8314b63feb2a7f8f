// Finding the distinct cells of a sorted list: count them in each block, add up the counts, and write them.
//
// A list can hold several levels of cells. Each has a range of level_batches batch numbers to itself, from 0.
#include "block.cuh"
#include "cell.cuh"

// Whether an entry starts a group of at least `least` equal cells.
INLINE bool starts_group(i64 items, const Cell* keys, const int* rows, int least) {
  const i64 i = item();
  const i64 last = i + least - 1;
  if (last >= items || rows[last] < 0) return false;
  return keys[last] == keys[i] && (i == 0 || !(keys[i - 1] == keys[i]));
}

// totals has a place for each level, and starts as zeros.
KERNEL void count_groups(i64 items, const Cell* keys, const int* rows, int least, int* counts, int* totals,
                         int levels, int level_batches) {
  const bool first = starts_group(items, keys, rows, least);
  const int own = first && levels > 1 ? keys[item()].batch / level_batches : 0;
  int count = 0;
#pragma unroll 1
  for (int level = 0; level < levels; level++) {
    const int in_level = __syncthreads_count(first && own == level);
    if (threadIdx.x == 0 && in_level > 0) atomicAdd(&totals[level], in_level);
    count += in_level;
  }
  if (threadIdx.x == 0) counts[blockIdx.x] = count;
}

// Runs as one block, and replaces each count with the sum of those before it.
KERNEL void sum_counts(int* counts, int n) {
  int carried = 0;
  for (int first = 0; first < n; first += kThreads) {
    const int i = first + static_cast<int>(threadIdx.x);
    int total = 0;
    const int before = block_prefix(i < n ? counts[i] : 0, total);
    if (i < n) counts[i] = carried + before;
    carried += total;
  }
}

// Writes `count` groups from first_group on, with their batches moved. starts may be null.
KERNEL void write_groups(i64 items, const Cell* keys, const int* rows, int least, const int* counts,
                         int first_group, int count, i64 batch_move, Cell* cells, int* starts) {
  const int earlier = counts[blockIdx.x] - first_group;
  if (earlier >= count || earlier + kThreads <= 0) return;
  const bool first = starts_group(items, keys, rows, least);
  int total = 0;
  const int group = earlier + block_prefix(first ? 1 : 0, total);
  if (!first || group < 0 || group >= count) return;
  Cell cell = keys[item()];
  cell.batch = static_cast<int>(cell.batch + batch_move);
  cells[group] = cell;
  if (starts != nullptr) starts[group] = static_cast<int>(item());
}
