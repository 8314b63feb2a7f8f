package cpu

import (
	"math"

	"github.com/golattice/go-lattice/internal/backend"
)

// Interpolate implements backend.Voxelizer.
func (b *Backend) Interpolate(dst, src backend.Matrix, p backend.Points, voxels, corners backend.Matrix, nearest bool) error {
	if !vectorized(src) {
		return b.plain.Interpolate(dst, src, p, voxels, corners, nearest)
	}
	xyz, voxelOf, cornersOf := rowsOf(p.XYZ), backend.Host[int32](voxels), backend.Host[[8]int32](corners)
	rowOf := b.rowReader(src)
	b.eachBand(dst, backend.Matrix{}, backend.Epilogue{}, func(s *scratch, part band) {
		clear(part.to.Data)
		for i, voxel := range voxelOf[part.first:][:part.rows] {
			to := part.to.Row(i, dst.Cols)
			if voxel < 0 {
				fill(to, float32(math.NaN()))
				continue
			}
			shares := p.Shares(xyz.Row(part.first+i, 3), nearest)
			for corner, row := range cornersOf[voxel] {
				if share := shares[0][corner>>2] * shares[1][corner>>1&1] * shares[2][corner&1]; row >= 0 && share != 0 {
					b.Kernels.AddScaled(to, rowOf(s, row), share)
				}
			}
		}
	})
	return nil
}
