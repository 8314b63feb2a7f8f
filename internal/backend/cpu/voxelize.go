package cpu

import (
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ints"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/internal/simd"
)

// Voxelize implements backend.Voxelizer.
func (b *Backend) Voxelize(p backend.Points, features backend.Matrix, r backend.Reduction) (backend.Voxels, error) {
	n := p.XYZ.Rows
	list := get[backend.Cell](b, n)
	defer put(b, list)
	bounds, ordinary := b.quantize(list, p)

	var points []int32 // the point behind each cell of list, if any were left out
	if !ordinary {
		var err error
		if list, points, err = leaveOut(list, p); err != nil {
			return backend.Voxels{}, err
		}
		bounds = boundsOf(list)
	}

	g := b.group(list, bounds)
	defer g.free(b)
	c := b.newCells(g.len(), bounds)
	v := backend.Voxels{
		Cells:    c,
		Features: b.Matrix(backend.Float32, g.len(), features.Cols),
		Rows:     b.Matrix(backend.Int32, n, 1),
		Skipped:  n - len(list),
	}
	rows := backend.Host[int32](v.Rows)
	if !ordinary {
		fill(rows, -1)
	}
	parallel.Ranges(b.threads, g.len(), voxelsInJob, func(lo, hi int) {
		own := groups{g.order, g.starts[lo : hi+1]}
		own.gatherCells(c.list[lo:hi], list)
		for i := own.starts[0]; points != nil && i < own.starts[hi-lo]; i++ {
			g.order[i] = points[g.order[i]]
		}
		own.reducePoints(b.Kernels, rowsOf(v.Features.Slice(lo, hi-lo)), rowsOf(features), features.Cols, rows, int32(lo), r)
	})
	return v, nil
}

const voxelsInJob = 1 << 11

// quantize sets the cell of each point. If a point may have none, because it is not
// finite, too far away or cropped, ordinary is false and the bounds mean nothing.
func (b *Backend) quantize(list []backend.Cell, p backend.Points) (bounds box, ordinary bool) {
	batches := backend.Host[int32](p.Batch)
	bounds = b.eachBox(len(list), func(lo, hi int) box {
		corners := b.Kernels.Place(list[lo:hi], rowsOf(p.XYZ.Slice(lo, hi-lo)), p.Origin, p.VoxelSize)
		if batches != nil {
			for i := lo; i < hi; i++ {
				list[i][0] = batches[i]
			}
			corners[0][0], corners[1][0] = slices.Min(batches[lo:hi]), slices.Max(batches[lo:hi])
		}
		return boundsOf(corners[:])
	})
	ordinary = !slices.Contains(bounds.lo[1:], simd.NoCell)
	for axis := range 3 {
		if p.Crops(axis, float64(bounds.lo[axis+1])) || p.Crops(axis, float64(bounds.hi[axis+1])) {
			ordinary = false
		}
	}
	return bounds, ordinary
}

// leaveOut drops the cells of the points that are not finite or are cropped.
func leaveOut(list []backend.Cell, p backend.Points) (kept []backend.Cell, points []int32, err error) {
	xyz := rowsOf(p.XYZ)
	kept, points = list[:0], make([]int32, 0, len(list))
	for i, cell := range list {
		wanted, fits := true, true
		for axis, v := range xyz.Row(i, 3) {
			u := float64((v - p.Origin[axis]) / p.VoxelSize[axis])
			wanted = wanted && math.Abs(float64(v)) <= math.MaxFloat32 && !p.Crops(axis, u)
			fits = fits && u >= math.MinInt32 && u < -math.MinInt32
		}
		if !wanted {
			continue
		}
		if !fits {
			return nil, nil, fault.PointRange(i, p.VoxelSize)
		}
		kept, points = append(kept, cell), append(points, int32(i))
	}
	return kept, points, nil
}

// reducePoints sets the features of at most voxelsInJob voxels, and the rows of their points. Whether a
// voxel has one point is hard to predict, so all are first taken to have one, with no branch.
func (g groups) reducePoints(k *simd.Kernels, dst, src simd.Rows, channels int, rows []int32, first int32, r backend.Reduction) {
	var firsts, shared [voxelsInJob]int32
	n := 0
	for voxel, start := range g.starts[:g.len()] {
		point := g.order[start]
		rows[point], firsts[voxel], shared[n] = first+int32(voxel), point, int32(voxel)
		n += ints.One(g.starts[voxel+1]-start > 1)
	}
	gatherRows(k, dst, src, channels, firsts[:g.len()])
	for _, voxel := range shared[:n] {
		points, to, divisor := g.rows(int(voxel)), dst.Row(int(voxel), channels), 1.0
		if r == backend.Mean {
			divisor = float64(len(points))
		}
		for c := 0; c < channels; c += 4 { // four at once, of which the last may repeat
			c1, c2, c3 := min(c+1, channels-1), min(c+2, channels-1), min(c+3, channels-1)
			var s0, s1, s2, s3 float64
			for _, point := range points {
				from := src.Row(int(point), channels)
				rows[point] = first + voxel
				s0, s1, s2, s3 = s0+float64(from[c]), s1+float64(from[c1]), s2+float64(from[c2]), s3+float64(from[c3])
			}
			to[c], to[c1], to[c2], to[c3] = float32(s0/divisor), float32(s1/divisor), float32(s2/divisor), float32(s3/divisor)
		}
	}
}

// gatherRows fills a contiguous dst. As a sum from zero would, adding 0 turns −0 into 0.
func gatherRows(k *simd.Kernels, dst, src simd.Rows, channels int, rows []int32) {
	const worthCopying = 9 // channels
	if channels < worthCopying {
		gatherShortRows(dst, src, channels, rows)
		return
	}
	for i, row := range rows {
		copy(dst.Row(i, channels), src.Row(int(row), channels))
	}
	all := dst.Data[:len(rows)*channels]
	k.Rescale(all, all, noShift[0], 1)
}

// gatherShortRows has short loops, so that many of their cache misses are in flight at once.
func gatherShortRows(dst, src simd.Rows, channels int, rows []int32) {
	const inCache = 128 // rows, which are visited again for their other channels
	for first := 0; first < len(rows); first += inCache {
		some, out := rows[first:min(first+inCache, len(rows))], dst.Data[first*dst.Stride:]
		for c := 0; c < channels && channels >= 4; c += 4 {
			c := min(c, channels-4)
			for i, row := range some {
				to, from := (*[4]float32)(out[i*dst.Stride+c:]), (*[4]float32)(src.Data[int(row)*src.Stride+c:])
				to[0], to[1], to[2], to[3] = from[0]+0, from[1]+0, from[2]+0, from[3]+0
			}
		}
		for c := 0; c < channels && channels < 4; c++ {
			for i, row := range some {
				out[i*dst.Stride+c] = src.Data[int(row)*src.Stride+c] + 0
			}
		}
	}
}

func fill[T any](s []T, v T) {
	for i := range s {
		s[i] = v
	}
}
