// Package detection has the two ends of a detector's frame: from a [Sweep] to voxels, and from the scores of a
// [Contest] to its best candidates. A back end may have kernels for them. For any other they run here, on the host.
package detection

import "github.com/golattice/go-lattice/internal/backend"

// PointBits hold the number of a point in a sweep. That of a cell has the other bits of a uint64.
const PointBits = 28

// Grid is how points become voxels. It follows spconv: it works in float32, and the first points to come are those that are kept.
type Grid struct {
	Lo, Hi, Size [3]float32
	Cells        [3]int
	// AnyHeight puts every point at the lowest z.
	AnyHeight bool
	// Features counts those of a point, which start with x, y and z.
	Features int
	// Each of these caps is 0 for none. The points of any further voxels are dropped.
	PointsInVoxel, MaxVoxels int
	// Columns, if there are any, make a row of each point that is kept. FirstCenter is the middle of cell 0.
	Columns     []Column
	FirstCenter [3]float32
}

// Column is a value that a point has in its pillar. It equals Column in sweep.cu.
type Column struct {
	Kind    Kind
	Feature int32
}

// Kind is what a column makes of its feature.
type Kind int32

// The kinds.
const (
	Plain      Kind = iota
	FromMean        // of the pillar's points
	FromCenter      // of the pillar
	Distance        // of the point from the origin, whatever the feature
)

// Sweep is the points of a frame that lie in a grid.
type Sweep struct {
	*Grid
	// Points has a row of features for each.
	Points []float32
	// An entry has a point's number in its low bits and its cell's above, so that sorting brings the points of a
	// voxel together, in the order that they came.
	entries []uint64
}

// NewSweep has room for that many points.
func (g *Grid) NewSweep(points int) *Sweep {
	return &Sweep{Grid: g, Points: make([]float32, 0, points*g.Features), entries: make([]uint64, 0, points)}
}

// Len counts the points.
func (s *Sweep) Len() int { return len(s.entries) }

// Add takes a point and its other features, unless it is outside the grid.
func (s *Sweep) Add(point [3]float64, values []float32) {
	p := [3]float32{float32(point[0]), float32(point[1]), float32(point[2])}
	if number, inside := s.numberOf(&p); inside {
		s.entries = append(s.entries, uint64(number)<<PointBits|uint64(len(s.entries)))
		s.Points = append(append(s.Points, p[0], p[1], p[2]), values...)
	}
}

// numberOf numbers the cells by x, y and z.
func (g *Grid) numberOf(p *[3]float32) (number int, inside bool) {
	for axis, cells := range &g.Cells {
		place := (p[axis] - g.Lo[axis]) / g.Size[axis]
		if axis == 2 && g.AnyHeight {
			place = 0
		}
		if !(place >= 0 && place < float32(cells)) || axis < 2 && p[axis] > g.Hi[axis] {
			return 0, false
		}
		number = number*cells + int(place)
	}
	return number, true
}

// Voxels is what comes of a sweep, on a device.
type Voxels struct {
	Cells backend.Cells  // sorted, in batch 0
	Means backend.Matrix // of the features of the points that each has kept, summed in float32 and in order
	// Points has the columns of those points, voxel after voxel, and Rows the int32 row of each one's voxel.
	// PyTorch pads a pillar with points of zeros, which take part in its maximum. They are all alike, so one stands
	// for them, after all the others. Both are absent if the grid has no columns.
	Points, Rows backend.Matrix
	// Dropped counts the points of the voxels beyond the cap.
	Dropped int
}

// Free frees all that is present.
func (v Voxels) Free() {
	if v.Cells != nil {
		v.Cells.Free()
	}
	v.Means.Free()
	v.Points.Free()
	v.Rows.Free()
}

// Voxelizer is a back end with kernels for [Sweep.Voxelize].
type Voxelizer interface {
	VoxelizeSweep(s *Sweep) (Voxels, error)
}

// Voxelize makes the voxels on a back end. It can be called again, but not by two goroutines at once.
func (s *Sweep) Voxelize(b backend.Core) (Voxels, error) {
	if own, ok := b.(Voxelizer); ok {
		return own.VoxelizeSweep(s)
	}
	return s.voxelize().upload(b)
}
