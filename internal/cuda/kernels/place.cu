// Where rows go: see backend.Placer.
#include "block.cuh"
#include "cell.cuh"
#include "matrix.cuh"

// backend.Box.
struct Box {
  i64 lo[3], hi[3];

  INLINE bool holds(Cell cell) const {
    bool inside = true;
#pragma unroll
    for (int axis = 0; axis < 3; axis++)
      inside = inside && lo[axis] <= cell.at[axis] && cell.at[axis] < hi[axis];
    return inside;
  }
};
#define BOX AXES(i64, lo), AXES(i64, hi)
#define BOX_OF \
  Box { AXES_OF(lo), AXES_OF(hi) }

// These two, with sum_counts between them, count the flags that are set before each. The last item has no
// flag, and gets the total.
KERNEL void count_flags(i64 items, const u8* flags, int* counts) {
  const int in_block = __syncthreads_count(item() < items - 1 && flags[item()] != 0);
  if (threadIdx.x == 0) counts[blockIdx.x] = in_block;
}

KERNEL void rank_flags(i64 items, const u8* flags, const int* counts, int* before) {
  int total = 0;
  const int in_block = block_prefix(item() < items - 1 ? flags[item()] : 0, total);
  if (item() < items) before[item()] = counts[blockIdx.x] + in_block;
}

// mask may be null.
KERNEL void flag_cells(i64 items, u8* flags, const Cell* cells, BOX, const double* mask) {
  const i64 i = item();
  if (i < items) flags[i] = BOX_OF.holds(cells[i]) && (mask == nullptr || mask[i] != 0) ? 1 : 0;
}

KERNEL void keep_cells(i64 items, Cell* kept, int* rows, const Cell* cells, const int* before) {
  const i64 i = item();
  if (i >= items || before[i + 1] == before[i]) return;
  kept[before[i]] = cells[i];
  rows[before[i]] = static_cast<int>(i);
}

KERNEL void number_cells(i64 items, int* places, const Cell* cells, BOX, i64 row_step, i64 batch_step,
                         AXES(i64, step)) {
  const i64 i = item();
  if (i >= items) return;
  const Box box = BOX_OF;
  const Cell cell = cells[i];
  const i64 steps[] = AXES_OF(step);
  i64 place = -1;
  if (box.holds(cell)) {
    place = i * row_step + cell.batch * batch_step;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) place += (cell.at[axis] - box.lo[axis]) * steps[axis];
  }
  places[i] = static_cast<int>(place);
}

KERNEL void place_rows(i64 items, int* rows, const int* places) {
  const i64 i = item();
  if (i < items && places[i] >= 0) rows[places[i]] = static_cast<int>(i);
}

// visits has the row of each of the sorted cells, and may be null.
KERNEL void list_flattened(i64 items, Cell* keys, int* rows, const Cell* sorted, const int* visits,
                           int flat_axis, i64 stride) {
  const i64 i = item();
  if (i >= items) return;
  Cell cell = sorted[i];
#pragma unroll
  for (int axis = 0; axis < 3; axis++)
    cell.at[axis] = axis == flat_axis ? 0 : static_cast<int>(floor_div(cell.at[axis], stride));
  keys[i] = cell;
  rows[i] = visits == nullptr ? static_cast<int>(i) : visits[i];
}

// Finds where each of the distinct cells starts among n sorted ones. The last item gets n.
KERNEL void find_groups(i64 items, int* starts, const Cell* distinct, const Cell* sorted, int n) {
  const i64 i = item();
  if (i < items) starts[i] = i == items - 1 ? n : lower_bound(sorted, n, distinct[i]);
}

// A thread has a whole column of a group, and adds it in the order that reduce.cu does.
KERNEL void reduce_members(ELEMENTS, MATRIX(dst), MATRIX(src), const int* order, const int* starts,
                           int reduction) {
  if (item() >= items) return;
  const Element at = element(cols);
  const i64 start = starts[at.row];
  const i64 end = starts[at.row + 1];
  double value = 0;
#pragma unroll 1
  for (i64 first = start; first < end; first += kReduceRows) {
    double part = reduction == kMax ? -HUGE_VAL : 0.0;
#pragma unroll 1
    for (i64 rank = first; rank < min(first + kReduceRows, end); rank++) {
      const auto v = MATRIX_OF(src).load<double>({order[rank], at.col});
      part = reduction == kMax ? larger(part, v) : part + v;
    }
    value = reduction == kMax && first > start ? larger(value, part) : value + part;
  }
  if (reduction == kMean && end > start) value /= static_cast<double>(end - start);
  MATRIX_OF(dst).store(at, value);
}
