package detect

import (
	"math"
	"math/bits"

	"github.com/golattice/go-lattice/internal/detector"
)

// voxels is a frame's input, on the host. Its rows are in the order of their cells.
type voxels struct {
	cells  [][4]int32
	means  []float32 // of the features of each one's points
	counts []int32   // of the points that each has kept

	// points has the features of every point in range, and kept lists those that count, voxel after voxel.
	points []float32
	kept   []int32

	outside, dropped int // points; the second are those of voxels beyond the cap
}

// pointBits are the low ones of an entry, which hold a point's number. Its cell's are above, so that sorting
// brings the points of a voxel together, in the order that they came.
const pointBits = 64 - detector.CellBits

// voxelizer follows spconv's: it works in float32, and the first points to come are those that are kept.
type voxelizer struct {
	*detector.Input
	voxels
	lo, hi, size [3]float32
	grid         [3]int
	entries      []uint64
}

func newVoxelizer(in *detector.Input, points int) *voxelizer {
	v := &voxelizer{Input: in, grid: in.Grid(), entries: make([]uint64, 0, points)}
	v.points = make([]float32, 0, points*len(in.Features))
	for axis := range v.grid {
		v.lo[axis], v.hi[axis], v.size[axis] = float32(in.Range[axis]), float32(in.Range[3+axis]), float32(in.VoxelSize[axis])
	}
	return v
}

// numberOf numbers the cells by x, y and z.
func (v *voxelizer) numberOf(p *[3]float32) (number int, inside bool) {
	for axis, cells := range &v.grid {
		place := (p[axis] - v.lo[axis]) / v.size[axis]
		if axis == 2 && v.AnyHeight {
			place = 0
		}
		if !(place >= 0 && place < float32(cells)) || axis < 2 && p[axis] > v.hi[axis] {
			return 0, false
		}
		number = number*cells + int(place)
	}
	return number, true
}

func (v *voxelizer) cellOf(entry uint64) [4]int32 {
	number, ny, nz := int(entry>>pointBits), v.grid[1], v.grid[2]
	return [4]int32{0, int32(number / nz / ny), int32(number / nz % ny), int32(number % nz)}
}

func pointOf(entry uint64) int { return int(entry % (1 << pointBits)) }

// add takes a point, and its other features.
func (v *voxelizer) add(point [3]float64, values []float32) {
	p := [3]float32{float32(point[0]), float32(point[1]), float32(point[2])}
	number, inside := v.numberOf(&p)
	if !inside {
		v.outside++
		return
	}
	v.entries = append(v.entries, uint64(number)<<pointBits|uint64(len(v.entries)))
	v.points = append(append(v.points, p[0], p[1], p[2]), values...)
}

// eachVoxel gives the entries of each, once they are sorted.
func (v *voxelizer) eachVoxel(yield func(entries []uint64) bool) {
	for first, end := 0, 1; first < len(v.entries); first, end = end, end+1 {
		for end < len(v.entries) && v.entries[end]>>pointBits == v.entries[first]>>pointBits {
			end++
		}
		if !yield(v.entries[first:end]) {
			return
		}
	}
}

// firstRefused returns the number of the first point that would start a voxel beyond the cap.
func (v *voxelizer) firstRefused() int {
	if v.MaxVoxels == 0 || len(v.entries) <= v.MaxVoxels {
		return len(v.entries)
	}
	startsVoxel := make([]bool, len(v.entries))
	for entries := range v.eachVoxel {
		startsVoxel[pointOf(entries[0])] = true
	}
	started := 0
	for point, starts := range startsVoxel {
		if !starts {
			continue
		}
		if started++; started > v.MaxVoxels {
			return point
		}
	}
	return len(v.entries)
}

// sortEntries is a radix sort by cell. It is stable, so the points' bits need no pass.
func (v *voxelizer) sortEntries() {
	const digitBits, digits = 10, 1 << 10
	cellBits := bits.Len(uint(v.grid[0]*v.grid[1]*v.grid[2] - 1))
	spare := make([]uint64, len(v.entries))
	for shift := pointBits; shift < pointBits+cellBits; shift += digitBits {
		var next [digits + 1]int
		for _, entry := range v.entries {
			next[entry>>shift%digits+1]++
		}
		for digit := range digits {
			next[digit+1] += next[digit]
		}
		for _, entry := range v.entries {
			digit := entry >> shift % digits
			spare[next[digit]] = entry
			next[digit]++
		}
		v.entries, spare = spare, v.entries
	}
}

func (v *voxelizer) finish() *voxels {
	v.sortEntries()
	refused, width, most := v.firstRefused(), len(v.Features), len(v.entries)
	v.cells, v.counts, v.kept = make([][4]int32, 0, most), make([]int32, 0, most), make([]int32, 0, most)
	v.means = make([]float32, most*width)
	for entries := range v.eachVoxel {
		if pointOf(entries[0]) >= refused {
			v.dropped += len(entries)
			continue
		}
		entries = firstOf(entries, v.PointsInVoxel)
		mean := v.means[len(v.cells)*width:][:width]
		for _, entry := range entries {
			v.kept = append(v.kept, int32(pointOf(entry)))
			for k, value := range v.points[pointOf(entry)*width:][:width] {
				mean[k] += value
			}
		}
		for k := range mean {
			mean[k] /= float32(len(entries))
		}
		v.cells, v.counts = append(v.cells, v.cellOf(entries[0])), append(v.counts, int32(len(entries)))
	}
	v.means = v.means[:len(v.cells)*width]
	return &v.voxels
}

// pillarPoints returns the columns of each point, and its row. PyTorch pads a pillar with points of
// zeros, which take part in its maximum. They are all alike, so one stands for them here.
func (v *voxels) pillarPoints(in *detector.Input) (columns []float32, rows []int32) {
	width, channels := len(in.Features), in.PillarChannels()
	columns = make([]float32, 0, (len(v.kept)+len(v.cells))*channels)
	for row, count := range v.counts {
		for range count {
			rows = append(rows, int32(row))
		}
	}
	for i, row := range rows {
		point, mean := v.points[int(v.kept[i])*width:][:width], v.means[int(row)*width:]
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
	for row, count := range v.counts {
		if int(count) < in.PointsInVoxel {
			rows = append(rows, int32(row))
		}
	}
	return columns[:len(rows)*channels], rows
}
