// Deriving sets of cells from one another while their counts stay on the card: see forecast.go.
//
// The sets follow one another in one list, each in any order and with a range of batch numbers to itself. A
// table of the cells' numbers keeps out repeats.
#include "block.cuh"
#include "reach.cuh"

using Word = unsigned long long;  // as the atomics spell it

// Returns whether the number is new. It is not 0, and the table has an empty slot.
INLINE bool insert(Word* slots, u32 mask, u64 scramble, Word number) {
  u32 slot = first_slot(number, scramble, mask);
  Word held = atomicCAS(&slots[slot], 0, number);
  while (held != 0 && held != number) {
    slot = (slot + 1) & mask;
    held = atomicCAS(&slots[slot], 0, number);
  }
  return held == 0;
}

INLINE i64 start_of(const Word* counts, int set) {
  i64 start = 0;
#pragma unroll 1
  for (int earlier = 1; earlier < set; earlier++) start += static_cast<i64>(counts[earlier]);
  return start;
}

// Adds to a set the cells that those of an earlier one lead to. Source 0 is the inputs. All cells lie in the
// box from `least` up to `end`. A block stops when it finds the list full, and the count then says so.
KERNEL void grow_set(Cell* keys, int* rows, i64 capacity, Word* counts, Word* slots, u32 mask, u64 scramble,
                     AXES(i64, least), AXES(i64, end), const Cell* inputs, i64 input_count, int set,
                     int source, i64 batch_move, u64 flat, REACH) {
  __shared__ i64 reserved;
  const i64 start = start_of(counts, set);
  if (start > capacity) return;
  const Reach reach = REACH_OF;
  const i64 least[] = AXES_OF(least);
  const i64 end[] = AXES_OF(end);
  const Cell* from = source == 0 ? inputs : keys + start_of(counts, source);
  const i64 entries = (source == 0 ? input_count : static_cast<i64>(counts[source])) * reach.entries();
#pragma unroll 1
  for (i64 entry = item(); entry - threadIdx.x < entries; entry += static_cast<i64>(gridDim.x) * kThreads) {
    Cell cell{};
    bool is_new = entry < entries && reach.follow(from, static_cast<int>(entry), cell);
    if (is_new) {
      cell.batch = static_cast<int>(cell.batch + batch_move);
      i64 number = cell.batch;
#pragma unroll
      for (int axis = 0; axis < 3; axis++) {
        if (on_axis(flat, axis) != 0) cell.at[axis] = 0;
        number = number * (end[axis] - least[axis]) + (cell.at[axis] - least[axis]);
      }
      is_new = insert(slots, mask, scramble, number + 1);
    }
    int total = 0;
    const int before = block_prefix(is_new ? 1 : 0, total);
    if (threadIdx.x == 0) reserved = start + static_cast<i64>(atomicAdd(&counts[set], total));
    __syncthreads();
    if (reserved + total > capacity) return;
    if (is_new) {
      keys[reserved + before] = cell;
      rows[reserved + before] = 0;
    }
  }
}

KERNEL void take_set(i64 items, Cell* cells, const Cell* keys, i64 batch_move) {
  if (item() >= items) return;
  Cell cell = keys[item()];
  cell.batch = static_cast<int>(cell.batch + batch_move);
  cells[item()] = cell;
}
