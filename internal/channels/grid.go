package channels

import (
	"cmp"
	"math"

	"github.com/golattice/go-lattice/cloud"
)

// Cell is a voxel's place in the world. At a survey's coordinates it can be beyond int32.
type Cell = [3]int64

const (
	// NoCell is the x of the cell of a point that is no input.
	NoCell = math.MinInt64
	// FloatReach is how many voxels from the origin a float32 still tells 32 places in a voxel apart.
	FloatReach = 1 << 18
	// WorldReach is how many voxels from the origin a point can be.
	WorldReach = 1 << 46

	// An exact place is rounded to this many bits of a voxel. Survey coordinates often lie on a voxel's
	// face, and the error of storing them with one scale or another must not choose the side.
	fractionBits = 16
)

// Grid places points in cells. Its lengths are in the model's unit.
type Grid struct {
	// Scale converts the cloud's coordinates to that unit.
	Scale [3]float64
	// Origin is where the features x, y and z are measured from, and Corner leads from there to cell (0,0,0).
	Origin, Corner [3]float64
	// Voxel has the sides of a cell.
	Voxel [3]float64
	// Exact works in float64. Otherwise a point within FloatReach is divided in float32, as PyTorch does it.
	Exact bool
}

// Scale returns the factors that take coordinates in a cloud's units to a model's. Where either is not
// known, the two are taken to agree.
func Scale(from cloud.Units, to cloud.Unit) [3]float64 {
	if to == 0 {
		return [3]float64{1, 1, 1}
	}
	xy := cmp.Or(from.XY, to)
	z := cmp.Or(from.Z, xy)
	return [3]float64{float64(xy / to), float64(xy / to), float64(z / to)}
}

// fromOrigin converts one of the cloud's coordinates.
func (g *Grid) fromOrigin(axis int, v float64) float64 {
	return float64(v*g.Scale[axis]) - g.Origin[axis] // the conversion forbids a fused multiply-add
}

// locate returns the cell of a finite length from the origin, and how far into the cell it lies, from 0
// to 1. It goes no further than WorldReach.
func (g *Grid) locate(axis int, length float64) (cell int64, within float64) {
	if !g.Exact {
		u := float64((float32(length) - float32(g.Corner[axis])) / float32(g.Voxel[axis]))
		if math.Abs(u) < FloatReach {
			floor := math.Floor(u)
			return int64(floor), u - floor
		}
	}
	fixed := fixedPoint((length - g.Corner[axis]) / g.Voxel[axis])
	return fixed >> fractionBits, fraction(fixed)
}

// fixedPoint rounds a place in voxels.
func fixedPoint(u float64) int64 {
	if !(math.Abs(u) < WorldReach) {
		u = math.Copysign(WorldReach, u)
	}
	return int64(math.RoundToEven(u * (1 << fractionBits)))
}

func fraction(fixed int64) float64 { return float64(fixed&(1<<fractionBits-1)) / (1 << fractionBits) }

// offsets sets a column to how far each point is from the middle of its cell.
func (g *Grid) offsets(to *column, points [][3]float64, axis int) {
	if !g.Exact {
		for i := range points {
			_, within := g.locate(axis, g.fromOrigin(axis, points[i][axis]))
			to.set(i, within-0.5)
		}
		return
	}
	scale, origin, corner, voxel := g.Scale[axis], g.Origin[axis], g.Corner[axis], g.Voxel[axis]
	for i := range points {
		to.set(i, fraction(fixedPoint((float64(points[i][axis]*scale)-origin-corner)/voxel))-0.5)
	}
}

// place finds the cells of points. A scan takes only the first loop, which calls nothing.
func (g *Grid) place(cells []Cell, points [][3]float64) {
	if !g.Exact && g.placeNear(cells, points) {
		return
	}
	cells = cells[:len(points)]
	for axis := range 3 {
		scale, origin, corner, voxel := g.Scale[axis], g.Origin[axis], g.Corner[axis], g.Voxel[axis]
		for i := range points {
			if g.Exact {
				cells[i][axis] = fixedPoint((float64(points[i][axis]*scale)-origin-corner)/voxel) >> fractionBits
			} else {
				cells[i][axis] = g.CellOf(axis, points[i][axis])
			}
		}
	}
	for i := range points {
		if !Finite(points[i]) {
			cells[i] = Cell{NoCell}
		}
	}
}

// placeNear is locate in float32. It gives up at a point that is beyond FloatReach, or not finite.
func (g *Grid) placeNear(cells []Cell, points [][3]float64) bool {
	cells = cells[:len(points)]
	for axis := range 3 {
		scale, origin := g.Scale[axis], g.Origin[axis]
		corner, voxel := float32(g.Corner[axis]), float32(g.Voxel[axis])
		for i := range points {
			u := (float32(float64(points[i][axis]*scale)-origin) - corner) / voxel
			if !(u > -FloatReach && u < FloatReach) {
				return false
			}
			cell := int64(u)
			if float32(cell) > u {
				cell--
			}
			cells[i][axis] = cell
		}
	}
	return true
}

// CellOf returns the cell of one of the cloud's coordinates.
func (g *Grid) CellOf(axis int, v float64) int64 {
	cell, _ := g.locate(axis, g.fromOrigin(axis, v))
	return cell
}

// Coordinate returns the cloud's coordinate at which a cell starts.
func (g *Grid) Coordinate(axis int, cell int64) float64 {
	return (float64(cell)*g.Voxel[axis] + g.Corner[axis] + g.Origin[axis]) / g.Scale[axis]
}

// Finite reports whether p can be placed.
func Finite(p [3]float64) bool {
	return math.Abs(p[0]) <= math.MaxFloat64 && math.Abs(p[1]) <= math.MaxFloat64 && math.Abs(p[2]) <= math.MaxFloat64
}
