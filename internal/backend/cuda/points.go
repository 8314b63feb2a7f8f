package cuda

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

var (
	listPoints   = kernel{"points", "list_points"}
	reduceVoxels = kernel{"points", "reduce_voxels"}
)

func points(p backend.Points) []any { return []any{p.XYZ, p.XYZ.Stride, p.VoxelSize, p.Origin} }

// Voxelize implements backend.Voxelizer.
func (b *Backend) Voxelize(p backend.Points, features backend.Matrix, r backend.Reduction) (_ backend.Voxels, err error) {
	t := b.begin()
	defer t.End(&err)
	n, channels := p.XYZ.Rows, features.Cols
	l := t.newList(n)
	t.each(listPoints, n, l.keys, l.rows, points(p), p.Batch, p.Crop, p.Range, l.tally.Columns(skippedColumn, 1), l.tally.Columns(tooFarColumn, 1))
	c, starts, counted := t.distinct(l, 1)
	if counted.tooFar != 0 {
		return backend.Voxels{}, fault.PointRange(int(^counted.tooFar), p.VoxelSize)
	}
	voxels := c.coords.Rows
	v := backend.Voxels{Cells: c, Features: t.alloc(backend.Float32, voxels, channels), Rows: t.absent(n, 1), Skipped: int(counted.skipped)}
	t.keep(v.Features, v.Rows)
	t.each(reduceVoxels, voxels*channels, v.Features, v.Rows, starts, voxels, l.rows, n-v.Skipped, features, features.Stride, channels, int(r))
	return v, nil
}

// Interpolate implements backend.Voxelizer.
func (b *Backend) Interpolate(dst, src backend.Matrix, p backend.Points, voxels, corners backend.Matrix, nearest bool) (err error) {
	t := b.begin()
	defer t.End(&err)
	t.eachElement(computing("points", "interpolate", dst.DType), dst, matrix(dst), matrix(src), points(p), voxels, corners, nearest)
	return nil
}

// Classify implements backend.Classifier.
func (b *Backend) Classify(classes, confidences, src, rows backend.Matrix) (err error) {
	t := b.begin()
	defer t.End(&err)
	t.each(kernel{"classify", "classify"}, rows.Rows, classes, confidences, matrix(src), src.Cols, rows)
	return nil
}
