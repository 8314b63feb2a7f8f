// Hashing, and filling and querying tables.
#include "table.cuh"

// hashes is (offsets, n). Coordinates wrap around.
KERNEL void hash_cells(i64 items, u64* hashes, const Cell* cells, i64 n, const u32* offsets) {
  const i64 i = item();
  if (i >= items) return;
  Cell cell = cells[i % n];
  for (int axis = 0; axis < 3; axis++) {
    cell.at[axis] = static_cast<int>(static_cast<u32>(cell.at[axis]) + offsets[i / n * 3 + axis]);
  }
  hashes[i] = hash(cell);
}

template <typename Key>
INLINE void insert(i64 items, Table<Key> table, int first_row, int* repeats) {
  const i64 i = item();
  if (i < items && !table.insert(first_row + static_cast<int>(i)) && repeats != nullptr)
    atomicAdd(repeats, 1);
}

KERNEL void insert_keys(i64 items, int* slots, u32 mask, u64 scramble, const i64* keys, int first_row,
                        int* repeats) {
  insert<i64>(items, {slots, mask, scramble, keys}, first_row, repeats);
}

KERNEL void insert_cells(i64 items, int* slots, u32 mask, u64 scramble, const Cell* keys, int first_row,
                         int* repeats) {
  insert<Cell>(items, {slots, mask, scramble, keys}, first_row, repeats);
}

KERNEL void find_keys(i64 items, int* slots, u32 mask, u64 scramble, const i64* keys, i64* rows,
                      const i64* queries) {
  const i64 i = item();
  if (i < items) rows[i] = Table<i64>{slots, mask, scramble, keys}.find(queries[i]);
}
