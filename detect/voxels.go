package detect

import (
	"maps"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/detector"
)

// voxels is a frame's input, on the host. Its rows are in the order of their cells.
type voxels struct {
	cells  [][4]int32
	means  []float32 // of the features of each one's points
	counts []int32   // of the points that each has kept

	// points has the features of those points, and rows the voxel of each.
	points []float32
	rows   []int32

	outside, dropped int // points; the second are those of voxels beyond the cap
}

// voxelizer follows spconv's: it works in float32, and the first points to come are those that are kept.
type voxelizer struct {
	*detector.Input
	voxels
	lo, hi, size, grid [3]float32
	rowOf              map[int64]int32
}

func newVoxelizer(in *detector.Input, points int) *voxelizer {
	v := &voxelizer{Input: in, rowOf: make(map[int64]int32, points/2)}
	v.points = make([]float32, 0, points*len(in.Features))
	v.rows = make([]int32, 0, points)
	for axis, cells := range in.Grid() {
		v.lo[axis], v.hi[axis] = float32(in.Range[axis]), float32(in.Range[3+axis])
		v.size[axis], v.grid[axis] = float32(in.VoxelSize[axis]), float32(cells)
	}
	return v
}

// keyOf orders cells by x, y and z.
func keyOf(c [4]int32) int64 {
	return (int64(c[1])*detector.MaxSide+int64(c[2]))*detector.MaxSide + int64(c[3])
}

func (v *voxelizer) cellOf(p [3]float32) (cell [4]int32, inside bool) {
	for axis := range p {
		if axis == 2 && v.AnyHeight {
			break
		}
		place := (p[axis] - v.lo[axis]) / v.size[axis]
		if !(place >= 0 && place < v.grid[axis]) || axis < 2 && p[axis] > v.hi[axis] {
			return cell, false
		}
		cell[1+axis] = int32(place)
	}
	return cell, true
}

// add takes a point, and its other features.
func (v *voxelizer) add(point [3]float64, values []float32) {
	p := [3]float32{float32(point[0]), float32(point[1]), float32(point[2])}
	cell, inside := v.cellOf(p)
	if !inside {
		v.outside++
		return
	}
	row, known := v.rowOf[keyOf(cell)]
	if !known {
		if v.MaxVoxels > 0 && len(v.cells) == v.MaxVoxels {
			v.dropped++
			return
		}
		row = int32(len(v.cells))
		v.rowOf[keyOf(cell)] = row
		v.cells, v.counts = append(v.cells, cell), append(v.counts, 0)
	}
	if v.PointsInVoxel == 0 || int(v.counts[row]) < v.PointsInVoxel {
		v.counts[row]++
		v.points = append(append(v.points, p[:]...), values...)
		v.rows = append(v.rows, row)
	}
}

// finish sorts the voxels, which keeps neighbours near each other in memory, and takes their means.
func (v *voxelizer) finish() *voxels {
	keys := slices.Sorted(maps.Keys(v.rowOf))
	sorted := v.voxels
	sorted.cells, sorted.counts = make([][4]int32, len(keys)), make([]int32, len(keys))
	renumbered := make([]int32, len(keys))
	for row, key := range keys {
		old := v.rowOf[key]
		sorted.cells[row], sorted.counts[row] = v.cells[old], v.counts[old]
		renumbered[old] = int32(row)
	}
	width := len(v.Features)
	sorted.means = make([]float32, len(keys)*width)
	for i, old := range v.rows {
		row := renumbered[old]
		sorted.rows[i] = row
		for k, value := range v.points[i*width:][:width] {
			sorted.means[int(row)*width+k] += value
		}
	}
	for i := range sorted.means {
		sorted.means[i] /= float32(sorted.counts[i/width])
	}
	return &sorted
}

// pillarPoints returns the columns of each point, and its row. PyTorch pads a pillar with points of
// zeros, which take part in its maximum. They are all alike, so one stands for them here.
func (v *voxels) pillarPoints(in *detector.Input) (columns []float32, rows []int32) {
	width, channels := len(in.Features), in.PillarChannels()
	columns = make([]float32, 0, (len(v.rows)+len(v.cells))*channels)
	for i, row := range v.rows {
		point, mean := v.points[i*width:][:width], v.means[int(row)*width:]
		for _, group := range in.Pillars {
			switch group {
			case detector.Position:
				columns = append(columns, point[:3]...)
			case detector.Attributes:
				columns = append(columns, point[3:]...)
			case detector.FromMean:
				columns = append(columns, point[0]-mean[0], point[1]-mean[1], point[2]-mean[2])
			case detector.FromCenter:
				for axis, size := range in.VoxelSize {
					first := float32(size/2 + in.Range[axis])
					center := float32(float32(v.cells[row][1+axis])*float32(size)) + first
					columns = append(columns, point[axis]-center)
				}
			case detector.Distance:
				columns = append(columns, float32(math.Hypot(math.Hypot(float64(point[0]), float64(point[1])), float64(point[2]))))
			}
		}
	}
	rows = slices.Clone(v.rows)
	for row, count := range v.counts {
		if int(count) < in.PointsInVoxel {
			rows = append(rows, int32(row))
		}
	}
	return columns[:len(rows)*channels], rows
}
