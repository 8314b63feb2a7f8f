// Following lists of rows backwards: see backend.Scatterer. Sums go through a stable sort of the list, and
// the only atomics are on integers, so no result depends on the order of the threads.
#include "cell.cuh"
#include "matrix.cuh"

// A thread has one place in order, which may be null. dst starts as -1.
KERNEL void group_of_rows(i64 items, int* dst, const int* order, const int* starts, int groups) {
  const i64 rank = item();
  if (rank >= items || rank >= starts[groups]) return;
  int low = 0;
  int high = groups;
  while (high - low > 1) {
    const int middle = low + (high - low) / 2;
    if (starts[middle] <= rank) {
      low = middle;
    } else {
      high = middle;
    }
  }
  dst[order == nullptr ? rank : order[rank]] = low;
}

// Each row of src has `fan` entries. shares may be null.
KERNEL void sum_entries(ELEMENTS, MATRIX(dst), MATRIX(src), const int* entries, const int* starts, int fan,
                        MATRIX(shares)) {
  if (item() >= items) return;
  const Element at = element(cols);
  double sum = 0;
#pragma unroll 1
  for (int rank = starts[at.row]; rank < starts[at.row + 1]; rank++) {
    const int entry = entries[rank];
    const double share = shares_data == nullptr ? 1 : MATRIX_OF(shares).load<double>({0, entry});
    sum += share * MATRIX_OF(src).load<double>({entry / fan, at.col});
  }
  MATRIX_OF(dst).store(at, sum);
}

// sizes starts as zeros.
KERNEL void count_members(i64 items, int* sizes, const int* group_of) {
  if (item() < items && group_of[item()] >= 0) atomicAdd(&sizes[group_of[item()]], 1);
}

// winners starts as zeros, and gets the complement of the first row that holds each maximum.
KERNEL void find_winners(ELEMENTS, u32* winners, MATRIX(x), MATRIX(y), const int* group_of) {
  if (item() >= items) return;
  const Element at = element(cols);
  const i64 group = group_of[at.row];
  if (group < 0) return;
  const auto v = MATRIX_OF(x).load<double>(at);
  if (isnan(v) || v == MATRIX_OF(y).load<double>({group, at.col})) {
    atomicMax(&winners[group * cols + at.col], ~static_cast<u32>(at.row));
  }
}

// sizes is null but for a mean, and winners but for a maximum.
KERNEL void share_out(ELEMENTS, MATRIX(dx), MATRIX(dy), const int* group_of, const int* sizes,
                      const u32* winners) {
  if (item() >= items) return;
  const Element at = element(cols);
  const i64 group = group_of[at.row];
  double share = 0;
  if (group >= 0 && (winners == nullptr || winners[group * cols + at.col] == ~static_cast<u32>(at.row))) {
    share = MATRIX_OF(dy).load<double>({group, at.col}) / (sizes == nullptr ? 1 : sizes[group]);
  }
  MATRIX_OF(dx).store(at, share);
}

// Finds the first position that holds the maximum of each output.
KERNEL void find_positions(ELEMENTS, int* positions, MATRIX(x), const int* map, int volume) {
  if (item() >= items) return;
  const Element at = element(cols);
  int best = -1;
  double greatest = 0;
#pragma unroll 1
  for (int position = 0; position < volume; position++) {
    const int row = map[at.row * volume + position];
    if (row < 0) continue;
    const auto v = MATRIX_OF(x).load<double>({row, at.col});
    if (best < 0 || v > greatest) {
      best = position;
      greatest = v;
    }
  }
  positions[item()] = best;
}

KERNEL void collect_maxima(ELEMENTS, MATRIX(dx), MATRIX(dy), const int* positions, const int* inverse,
                           int volume) {
  if (item() >= items) return;
  const Element at = element(cols);
  double sum = 0;
#pragma unroll 1
  for (int position = 0; position < volume; position++) {
    const i64 output = inverse[at.row * volume + position];
    if (output >= 0 && positions[output * cols + at.col] == position) {
      sum += MATRIX_OF(dy).load<double>({output, at.col});
    }
  }
  MATRIX_OF(dx).store(at, sum);
}
