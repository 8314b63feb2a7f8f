package cuda

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/detection"
)

var (
	listSweep       = kernel{"sweep", "list_sweep"}
	flagFirstPoints = kernel{"sweep", "flag_first_points"}
	flagPoints      = kernel{"sweep", "flag_points"}
	writeVoxels     = kernel{"sweep", "write_voxels"}
	writePillars    = kernel{"sweep", "write_pillars"}
)

var _ detection.Voxelizer = (*Backend)(nil)

// These equal Flag in sweep.cu.
const (
	startsVoxel = iota
	keptPoint
	padsVoxel
	droppedPoint
	pointFlags
)

// VoxelizeSweep implements detection.Voxelizer. It waits once, for the counts.
func (b *Backend) VoxelizeSweep(s *detection.Sweep) (_ detection.Voxels, err error) {
	t := b.begin()
	defer t.End(&err)
	n, around := s.Len(), extentAround(backend.Box{Hi: s.Cells}, 0, 1)
	points, l := write(t, t.alloc(backend.Float32, n, s.Features), s.Points), t.newList(n)
	t.each(listSweep, n, l.keys, l.rows, points, s.Features, s.Lo, s.Size, s.AnyHeight)
	t.sort(l, around.keyBits())
	before := t.rank(t.flagPoints(l, s.Grid))

	// The count of the flags up to the end of each kind.
	ends, totals := before.Slice(n, pointFlags), t.alloc(backend.Int32, pointFlags, 1)
	ends.Stride = n
	t.copy(totals, ends)
	upTo := read[[pointFlags]int32](t, totals)

	c := t.newCells(t.counted(upTo[startsVoxel], n))
	c.inOrder, c.around = true, around
	v := detection.Voxels{
		Cells: c, Means: t.alloc(backend.Float32, c.coords.Rows, s.Features), Dropped: t.counted(upTo[droppedPoint]-upTo[padsVoxel], n),
	}
	sorted := []any{l.keys, l.rows, before, points, s.Features}
	t.each(writeVoxels, n*s.Features, c.coords, v.Means, sorted)
	if width := len(s.Columns); width > 0 {
		rows := t.counted(upTo[padsVoxel]-upTo[startsVoxel], 2*n)
		v.Points, v.Rows = t.alloc(backend.Float32, rows, width), t.alloc(backend.Int32, rows, 1)
		columns := upload(t, s.Columns)
		t.each(writePillars, n*width, v.Points, v.Rows, sorted, v.Means, columns, width, s.Size, s.FirstCenter)
	}
	t.keep(v.Means, v.Points, v.Rows)
	return v, nil
}

// flagPoints applies the caps to sorted points.
func (t *task) flagPoints(l list, g *detection.Grid) backend.Matrix {
	var earlierCells backend.Matrix
	if g.MaxVoxels > 0 && l.n > g.MaxVoxels {
		first := t.alloc(backend.Uint8, l.n, 1)
		t.each(flagFirstPoints, l.n, first, l.keys, l.rows)
		earlierCells = t.rank(first)
	}
	flags := t.alloc(backend.Uint8, pointFlags*l.n, 1)
	t.each(flagPoints, l.n, flags, l.keys, l.rows, earlierCells, g.MaxVoxels, g.PointsInVoxel)
	return flags
}
