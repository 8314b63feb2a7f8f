// Finding the distinct cells of a sorted list: count them in each block, add up the counts, and write them.
#include "block.cuh"
#include "cell.cuh"

// Whether an entry starts a group of at least `least` equal cells.
INLINE bool starts_group(i64 items, const Cell* keys, const int* rows, int least) {
  const i64 i = item();
  const i64 last = i + least - 1;
  if (last >= items || rows[last] < 0) return false;
  return keys[last] == keys[i] && (i == 0 || !(keys[i - 1] == keys[i]));
}

// total starts as zero.
KERNEL void count_groups(i64 items, const Cell* keys, const int* rows, int least, int* counts, int* total) {
  const int count = __syncthreads_count(starts_group(items, keys, rows, least));
  if (threadIdx.x != 0) return;
  counts[blockIdx.x] = count;
  atomicAdd(total, count);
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

KERNEL void write_groups(i64 items, const Cell* keys, const int* rows, int least, const int* counts,
                         Cell* cells, int* starts) {
  const bool first = starts_group(items, keys, rows, least);
  int total = 0;
  const int group = counts[blockIdx.x] + block_prefix(first ? 1 : 0, total);
  if (!first) return;
  cells[group] = keys[item()];
  starts[group] = static_cast<int>(item());
}
