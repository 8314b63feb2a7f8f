// From points to a list of cells to be sorted, from the sorted list to features, and from features back to
// points.
#include "cell.cuh"
#include "matrix.cuh"

// backend.Points, without the batches.
struct Points {
  const float* xyz;
  i64 stride;
  float size[3], origin[3];

  INLINE float given(i64 point, int axis) const { return xyz[point * stride + axis]; }
  INLINE float on_grid(i64 point, int axis) const {
    return __fdiv_rn(given(point, axis) - origin[axis], size[axis]);
  }
};
#define POINTS const float *xyz, i64 xyz_stride, AXES(float, size), AXES(float, origin)
#define POINTS_OF \
  Points { xyz, xyz_stride, AXES_OF(size), AXES_OF(origin) }

// too_far starts at 0, and gets the complement of the first point whose cell is beyond int32.
KERNEL void list_points(i64 items, Cell* keys, int* rows, POINTS, const int* batches, int crop,
                        AXES(int, range), int* skipped, u32* too_far) {
  const i64 i = item();
  if (i >= items) return;
  constexpr float kLimit = 2147483648.0F;
  const Points points = POINTS_OF;
  Cell cell{batches == nullptr ? 0 : batches[i], {}};
  const int range[3] = AXES_OF(range);
  bool wanted = true;
  bool fits = true;
#pragma unroll
  for (int axis = 0; axis < 3; axis++) {
    const float scaled = points.on_grid(i, axis);
    wanted = wanted && isfinite(points.given(i, axis));
    fits = fits && scaled >= -kLimit && scaled < kLimit;
    cell.at[axis] = __float2int_rd(scaled);  // saturates, so a cell beyond int32 is in no range
    wanted = wanted && (crop == 0 || (cell.at[axis] >= 0 && cell.at[axis] < range[axis]));
  }
  keys[i] = cell;
  rows[i] = static_cast<int>(wanted ? i : ~i);
  if (!wanted) {
    atomicAdd(skipped, 1);
  } else if (!fits) {
    atomicMax(too_far, ~static_cast<u32>(i));
  }
}

// A thread sums one channel of one voxel, in point order. `present` is where the absent entries start.
KERNEL void reduce_voxels(i64 items, float* result, int* voxel_of_point, const int* starts, int voxels,
                          const int* points, int present, const float* features, i64 stride, int channels,
                          int reduction) {
  const i64 i = item();
  if (i >= items) return;
  const int voxel = static_cast<int>(i / channels);
  const int channel = static_cast<int>(i % channels);
  const int start = starts[voxel];
  const int end = voxel + 1 < voxels ? starts[voxel + 1] : present;
  double sum = 0;
#pragma unroll 1
  for (int at = start; at < end; at++) {
    const int point = points[at];
    sum += features[point * stride + channel];
    if (channel == 0) voxel_of_point[point] = voxel;
  }
  result[i] = static_cast<float>(reduction == kMean ? sum / (end - start) : sum);
}

template <typename Real>
INLINE void interpolate(Element at, Matrix dst, Matrix src, const Points& points, const int* voxels,
                        const int* corners, int nearest) {
  const i64 voxel = voxels[at.row];
  if (voxel < 0) return dst.store(at, static_cast<Real>(NAN));
  Real upper[3];
#pragma unroll
  for (int axis = 0; axis < 3; axis++) {
    const float u = points.on_grid(at.row, axis);
    upper[axis] = static_cast<Real>(nearest != 0 ? floorf(u + 0.5F) : u) - floorf(u);
  }
  Real sum = 0;
#pragma unroll 1
  for (int corner = 0; corner < 8; corner++) {
    Real share = 1;
#pragma unroll
    for (int axis = 0; axis < 3; axis++)
      share *= (corner >> (2 - axis) & 1) != 0 ? upper[axis] : 1 - upper[axis];
    const int row = corners[voxel * 8 + corner];
    if (row >= 0 && share != 0) sum += share * src.load<Real>({row, at.col});
  }
  dst.store(at, sum);
}

#define INTERPOLATE(Real)                                                                                    \
  KERNEL void interpolate_##Real(ELEMENTS, MATRIX(dst), MATRIX(src), POINTS, const int* voxels,              \
                                 const int* corners, int nearest) {                                          \
    if (item() < items)                                                                                      \
      interpolate<Real>(element(cols), MATRIX_OF(dst), MATRIX_OF(src), POINTS_OF, voxels, corners, nearest); \
  }
FOR_EACH_REAL(INTERPOLATE)
