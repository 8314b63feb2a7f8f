package ref

import (
	"math"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

// onGrid returns where a point is, in voxels, and whether it is finite.
func onGrid(p backend.Points, point int) (u [3]float32, finite bool) {
	finite = true
	for axis, x := range load(p.XYZ, point) {
		u[axis] = (float32(x) - p.Origin[axis]) / p.VoxelSize[axis]
		finite = finite && !math.IsNaN(x) && !math.IsInf(x, 0)
	}
	return u, finite
}

// Voxelize implements backend.Voxelizer.
func (b *Backend) Voxelize(p backend.Points, features backend.Matrix, r backend.Reduction) (backend.Voxels, error) {
	v := backend.Voxels{Rows: b.Matrix(backend.Int32, p.XYZ.Rows, 1)}
	rows := backend.Host[int32](v.Rows)
	members, occupied := map[backend.Cell][]int32{}, map[backend.Cell]bool{}
	for point := range rows {
		u, finite := onGrid(p, point)
		cropped := p.Crops(0, float64(u[0])) || p.Crops(1, float64(u[1])) || p.Crops(2, float64(u[2]))
		if !finite || cropped {
			rows[point] = -1
			v.Skipped++
			continue
		}
		var cell backend.Cell
		if p.Batch.Present() {
			cell[0] = backend.Host[int32](p.Batch)[point]
		}
		for axis := range u {
			floor := math.Floor(float64(u[axis]))
			if !fitsInt32(floor) {
				return backend.Voxels{}, fault.PointRange(point, p.VoxelSize)
			}
			cell[axis+1] = int32(floor)
		}
		members[cell], occupied[cell] = append(members[cell], int32(point)), true
	}

	c, err := b.sortedCells(occupied)
	if err != nil {
		return backend.Voxels{}, err
	}
	v.Cells, v.Features = c, b.Matrix(backend.Float32, len(c.list), features.Cols)
	for row, cell := range c.list {
		for _, point := range members[cell] {
			rows[point] = int32(row)
		}
		store(v.Features, row, reduce(features, members[cell], nil, r))
	}
	return v, nil
}

// Interpolate implements backend.Voxelizer.
func (*Backend) Interpolate(dst, src backend.Matrix, p backend.Points, voxels, corners backend.Matrix, nearest bool) error {
	for point, voxel := range backend.Host[int32](voxels) {
		if voxel < 0 {
			Fill(dst.Row(point), math.NaN())
			continue
		}
		u, _ := onGrid(p, point)
		sum := make([]float64, dst.Cols)
		for corner, row := range backend.Host[int32](corners.Row(int(voxel))) {
			share := 1.0
			for axis, at := range u {
				floor := math.Floor(float64(at))
				upper := float64(at) - floor
				if nearest {
					upper = math.Floor(float64(at+0.5)) - floor
				}
				share *= [2]float64{1 - upper, upper}[corner>>(2-axis)&1]
			}
			if row >= 0 && share != 0 {
				for c, x := range load(src, int(row)) {
					sum[c] += share * x
				}
			}
		}
		store(dst, point, sum)
	}
	return nil
}
