package backend

import (
	"math"

	"github.com/golattice/go-lattice/internal/fault"
)

// Reach says which cells an input cell leads to: those that Geometry relates it
// to, forwards or transposed, from Lo to Hi inclusive.
type Reach struct {
	Geometry
	Transposed bool
	Lo, Hi     [3]int32
	// Admit is asked before the host lists that many cells, repeats included.
	Admit func(cells int) error
}

// Unclipped returns the reach of g over all of int32.
func Unclipped(g Geometry) Reach {
	const lo, hi = math.MinInt32, math.MaxInt32
	return Reach{Geometry: g, Lo: [3]int32{lo, lo, lo}, Hi: [3]int32{hi, hi, hi}, Admit: CheckResultRows}
}

// Groups divides rows into groups, and fixes their order within each.
type Groups struct {
	Order  Matrix  // int32 rows, one group after the other; absent for 0, 1, 2 and so on
	Starts Matrix  // int32: where each group starts in Order, and where the last ends
	Sizes  []int32 // nil from a Placer, whose groups are only for Reduce
}

// Free frees the matrices.
func (g Groups) Free() {
	g.Order.Free()
	g.Starts.Free()
}

// SizesOf returns the sizes of groups from their starts.
func SizesOf(starts []int32) []int32 {
	sizes := make([]int32, len(starts)-1)
	for i := range sizes {
		sizes[i] = starts[i+1] - starts[i]
	}
	return sizes
}

// Join says which cells of two sets are kept.
type Join int

// The joins.
const (
	Union Join = iota
	Intersection
)

// Cells is a list of distinct cells, indexed in a back end's own way.
type Cells interface {
	// Coords returns the (N,4) int32 cells. The memory stays with the Cells.
	Coords() Matrix
	Free()
}

// CheckResultRows checks that a list of cells that a kernel may make can be numbered.
func CheckResultRows(n int) error {
	if n > math.MaxInt32 {
		return fault.New(fault.ErrRange, "the result could have %d rows, and row numbers must fit int32: split the input", n)
	}
	return nil
}

// Map is a kernel map in the form that a back end's Conv reads.
type Map interface {
	// Volume returns the number of kernel positions.
	Volume() int
	// Pairs counts the entries that are present.
	Pairs() (int64, error)
	// Table writes the map as (outputs, volume) int32, with -1 for absent rows.
	Table(dst Matrix) error
	Free()
}

// Points is points on a grid. A point is at (xyz − Origin)/VoxelSize, with each
// step in float32, and its cell is the floor of that.
type Points struct {
	XYZ               Matrix // (N,3) float32
	Batch             Matrix // (N) int32, or absent for batch 0
	VoxelSize, Origin [3]float32
	// Crop makes Voxelize leave out the points whose cells are not from 0 up to Range.
	Crop  bool
	Range [3]int32
}

// Crops reports whether a point that is at u on an axis is left out.
func (p *Points) Crops(axis int, u float64) bool {
	return p.Crop && !(u >= 0 && u < float64(p.Range[axis]))
}

// Shares returns the weights of the lower and the upper cell on each axis.
func (p *Points) Shares(point []float32, nearest bool) (shares [3][2]float32) {
	for axis, v := range point {
		u := (v - p.Origin[axis]) / p.VoxelSize[axis]
		floor := float32(math.Floor(float64(u)))
		upper := u - floor
		if nearest {
			upper = float32(math.Floor(float64(u+0.5))) - floor
		}
		shares[axis] = [2]float32{1 - upper, upper}
	}
	return shares
}

// Voxels is the output of Voxelize. A cell beyond int32 gives fault.PointRange for
// the first such point that is not left out.
type Voxels struct {
	Cells    Cells  // sorted
	Features Matrix // reduced in float64, in point order
	Rows     Matrix // (N,1) int32: each point's row, or -1 if the point is not finite or is cropped
	Skipped  int    // how many rows are -1
}
