// From a detector's points to its voxels: see detection.Sweep. The points are sorted by cell, and keep their
// order within each. All arithmetic rounds as the host's does, so none of it may be fused.
#include "cell.cuh"

// A sorted point has a flag for each of these. They lie one kind after the other, so that one count of the
// flags before each gives every row its place. This equals the constants in sweep.go.
enum Flag : u8 { kStartsVoxel, kKept, kPadsVoxel, kDropped };

// detection.Column.
struct Column {
  int kind, feature;
};
enum Kind : u8 { kPlain, kFromMean, kFromCenter, kDistance };

KERNEL void list_sweep(i64 items, Cell* keys, int* numbers, const float* points, i64 features,
                       AXES(float, lo), AXES(float, size), int any_height) {
  const i64 i = item();
  if (i >= items) return;
  const float lo[] = AXES_OF(lo);
  const float size[] = AXES_OF(size);
  Cell cell{};
#pragma unroll
  for (int axis = 0; axis < 3; axis++)
    cell.at[axis] = __float2int_rz(__fdiv_rn(points[i * features + axis] - lo[axis], size[axis]));
  if (any_height != 0) cell.at[2] = 0;
  keys[i] = cell;
  numbers[i] = static_cast<int>(i);
}

// Flags the first point of each cell, in the order that the points came.
KERNEL void flag_first_points(i64 items, u8* flags, const Cell* keys, const int* numbers) {
  const i64 i = item();
  if (i < items) flags[numbers[i]] = i == 0 || !(keys[i - 1] == keys[i]) ? 1 : 0;
}

// earlier_cells counts those flags before each point, and is null if there is no cap on voxels.
KERNEL void flag_points(i64 items, u8* flags, const Cell* keys, const int* numbers, const int* earlier_cells,
                        i64 most_voxels, i64 most_points) {
  const i64 i = item();
  if (i >= items) return;
  const int start = lower_bound(keys, static_cast<int>(i), keys[i]);
  const bool dropped = earlier_cells != nullptr && earlier_cells[numbers[start]] >= most_voxels;
  const bool starts = !dropped && i == start;
  const bool full = most_points == 0 || (most_points <= items - i && keys[i + most_points - 1] == keys[i]);
  flags[kStartsVoxel * items + i] = starts ? 1 : 0;
  flags[kKept * items + i] = !dropped && (most_points == 0 || i - start < most_points) ? 1 : 0;
  flags[kPadsVoxel * items + i] = starts && !full ? 1 : 0;
  flags[kDropped * items + i] = dropped ? 1 : 0;
}

// The counts of the flags of n points.
struct Counts {
  const int* before;
  i64 n;

  INLINE int at(Flag flag, i64 i) const { return before[flag * n + i]; }
  INLINE bool has(Flag flag, i64 i) const { return at(flag, i + 1) > at(flag, i); }
};

// There is a thread for each feature of each sorted point, and those of a voxel's first one work.
KERNEL void write_voxels(i64 items, Cell* cells, float* means, const Cell* keys, const int* numbers,
                         const int* before, const float* points, i64 features) {
  if (item() >= items) return;
  const Counts counts{before, items / features};
  const i64 start = item() / features;
  const i64 feature = item() % features;
  if (!counts.has(kStartsVoxel, start)) return;
  float sum = 0;
  i64 i = start;
#pragma unroll 1
  for (; i < counts.n && keys[i] == keys[start] && counts.has(kKept, i); i++)
    sum += points[numbers[i] * features + feature];
  const int row = counts.at(kStartsVoxel, start);
  means[row * features + feature] = __fdiv_rn(sum, static_cast<float>(i - start));
  if (feature == 0) cells[row] = keys[start];
}

INLINE float of_axis(const float (&v)[3], int axis) {
  if (axis == 0) return v[0];
  return axis == 1 ? v[1] : v[2];
}

// There is a thread for each column of each sorted point.
KERNEL void write_pillars(i64 items, float* values, int* rows, const Cell* keys, const int* numbers,
                          const int* before, const float* points, i64 features, const float* means,
                          const Column* columns, i64 width, AXES(float, size), AXES(float, center)) {
  if (item() >= items) return;
  const Counts counts{before, items / width};
  const i64 i = item() / width;
  const i64 col = item() % width;
  if (!counts.has(kKept, i)) return;
  const int voxel = counts.at(kStartsVoxel, i + 1) - 1;
  const auto store = [&](Flag flag, float value) {
    const int row = counts.at(flag, i) - counts.at(kKept, 0);
    values[row * width + col] = value;
    if (col == 0) rows[row] = voxel;
  };
  const float* point = points + numbers[i] * features;
  const Column column = columns[col];
  float value = point[column.feature];
  if (column.kind == kFromMean) {
    value -= means[voxel * features + column.feature];
  } else if (column.kind == kFromCenter) {
    const auto cell = static_cast<float>(keys[i].at[column.feature]);
    value -=
        __fmul_rn(cell, of_axis(AXES_OF(size), column.feature)) + of_axis(AXES_OF(center), column.feature);
  } else if (column.kind == kDistance) {
    const double x = point[0];
    const double y = point[1];
    const double z = point[2];
    value = static_cast<float>(sqrt(x * x + y * y + z * z));
  }
  store(kKept, value);
  if (counts.has(kPadsVoxel, i)) store(kPadsVoxel, 0);
}
