// Out-in maps, as (outputs, volume) tables of input rows. A thread has one entry.
#include "table.cuh"

// Cells in sorted order, with their rows, or no rows if that is their order.
struct Sorted {
  const Cell* keys;
  const int* rows;
  int n;

  INLINE int find(Cell key) const {
    const int low = lower_bound(keys, n, key);
    if (low == n || !(keys[low] == key)) return kEmpty;
    return rows == nullptr ? low : rows[low];
  }
};

template <typename Index>
INLINE void build(i64 items, int* map, Index inputs, const Cell* outputs, u64 size, u64 stride, u64 padding,
                  u64 dilation) {
  const i64 i = item();
  if (i >= items) return;
  const int volume = on_axis(size, 0) * on_axis(size, 1) * on_axis(size, 2);
  Cell cell = outputs[i / volume];
  int position = static_cast<int>(i % volume);
  bool fits = true;
  for (int axis = 2; axis >= 0; axis--) {
    const i64 k = position % on_axis(size, axis);
    position /= on_axis(size, axis);
    const i64 source = static_cast<i64>(cell.at[axis]) * on_axis(stride, axis) + k * on_axis(dilation, axis) -
                       on_axis(padding, axis);
    fits = fits && fits_int32(source);
    cell.at[axis] = static_cast<int>(source);
  }
  map[i] = fits ? inputs.find(cell) : kEmpty;
}

KERNEL void map_by_hash(i64 items, int* map, const Cell* outputs, u64 size, u64 stride, u64 padding,
                        u64 dilation, int* slots, u32 mask, u64 scramble, const Cell* inputs) {
  build(items, map, Table<Cell>{slots, mask, scramble, inputs}, outputs, size, stride, padding, dilation);
}

KERNEL void map_by_search(i64 items, int* map, const Cell* outputs, u64 size, u64 stride, u64 padding,
                          u64 dilation, const Cell* keys, const int* rows, int inputs) {
  build(items, map, Sorted{keys, rows, inputs}, outputs, size, stride, padding, dilation);
}

// Copies a caller's map. too_large starts at 0, and gets the complement of the first place that names no
// input.
KERNEL void load_map(i64 items, int* map, const int* given, int inputs, unsigned long long* too_large) {
  const i64 i = item();
  if (i >= items) return;
  const int row = given[i];
  if (row >= inputs) atomicMax(too_large, ~static_cast<unsigned long long>(i));
  map[i] = row < 0 || row >= inputs ? kEmpty : row;
}

// inverse starts empty. If two outputs claim one place, the later wins.
KERNEL void invert_map(i64 items, int* inverse, const int* map, int volume) {
  const i64 i = item();
  if (i >= items || map[i] == kEmpty) return;
  atomicMax(&inverse[static_cast<i64>(map[i]) * volume + i % volume], static_cast<int>(i / volume));
}
