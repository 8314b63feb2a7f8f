package detection

import (
	"math"
	"math/bits"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/hostmem"
)

// hostVoxels is Voxels on the host. Its rows are in the order of their cells.
type hostVoxels struct {
	*Sweep
	cells   []backend.Cell
	means   []float32
	counts  []int32 // of the points that each has kept
	kept    []int32 // those points, voxel after voxel
	dropped int
}

func (g *Grid) cellOf(entry uint64) backend.Cell {
	number, ny, nz := int(entry>>PointBits), g.Cells[1], g.Cells[2]
	return backend.Cell{0, int32(number / nz / ny), int32(number / nz % ny), int32(number % nz)}
}

func pointOf(entry uint64) int { return int(entry % (1 << PointBits)) }

// eachVoxel gives the entries of each, once they are sorted.
func (s *Sweep) eachVoxel(yield func(entries []uint64) bool) {
	for first, end := 0, 1; first < len(s.entries); first, end = end, end+1 {
		for end < len(s.entries) && s.entries[end]>>PointBits == s.entries[first]>>PointBits {
			end++
		}
		if !yield(s.entries[first:end]) {
			return
		}
	}
}

// firstRefused returns the number of the first point that would start a voxel beyond the cap.
func (s *Sweep) firstRefused() int {
	if s.MaxVoxels == 0 || len(s.entries) <= s.MaxVoxels {
		return len(s.entries)
	}
	startsVoxel := make([]bool, len(s.entries))
	for entries := range s.eachVoxel {
		startsVoxel[pointOf(entries[0])] = true
	}
	started := 0
	for point, starts := range startsVoxel {
		if !starts {
			continue
		}
		if started++; started > s.MaxVoxels {
			return point
		}
	}
	return len(s.entries)
}

// sortEntries is a radix sort by cell. It is stable, so the points' bits need no pass.
func (s *Sweep) sortEntries() {
	const digitBits, digits = 10, 1 << 10
	cellBits := bits.Len(uint(s.Cells[0]*s.Cells[1]*s.Cells[2] - 1))
	spare := make([]uint64, len(s.entries))
	for shift := PointBits; shift < PointBits+cellBits; shift += digitBits {
		var next [digits + 1]int
		for _, entry := range s.entries {
			next[entry>>shift%digits+1]++
		}
		for digit := range digits {
			next[digit+1] += next[digit]
		}
		for _, entry := range s.entries {
			digit := entry >> shift % digits
			spare[next[digit]] = entry
			next[digit]++
		}
		s.entries, spare = spare, s.entries
	}
}

func (s *Sweep) voxelize() *hostVoxels {
	s.sortEntries()
	refused, width, most := s.firstRefused(), s.Features, s.Len()
	v := &hostVoxels{Sweep: s, means: make([]float32, most*width)}
	v.cells, v.counts, v.kept = make([]backend.Cell, 0, most), make([]int32, 0, most), make([]int32, 0, most)
	for entries := range s.eachVoxel {
		if pointOf(entries[0]) >= refused {
			v.dropped += len(entries)
			continue
		}
		if s.PointsInVoxel > 0 {
			entries = entries[:min(len(entries), s.PointsInVoxel)]
		}
		mean := v.means[len(v.cells)*width:][:width]
		for _, entry := range entries {
			v.kept = append(v.kept, int32(pointOf(entry)))
			for k, value := range s.Points[pointOf(entry)*width:][:width] {
				mean[k] += value
			}
		}
		for k := range mean {
			mean[k] /= float32(len(entries))
		}
		v.cells, v.counts = append(v.cells, s.cellOf(entries[0])), append(v.counts, int32(len(entries)))
	}
	v.means = v.means[:len(v.cells)*width]
	return v
}

// pillarPoints returns the Points and the Rows of Voxels.
func (v *hostVoxels) pillarPoints() (values []float32, rows []int32) {
	rows = make([]int32, 0, len(v.kept)+len(v.cells))
	for row, count := range v.counts {
		for range count {
			rows = append(rows, int32(row))
		}
	}
	for row, count := range v.counts {
		if int(count) < v.PointsInVoxel {
			rows = append(rows, int32(row))
		}
	}
	values = make([]float32, len(rows)*len(v.Columns))
	for i, number := range v.kept {
		point, row, own := v.Points[int(number)*v.Features:], int(rows[i]), values[i*len(v.Columns):]
		for k, c := range v.Columns {
			value := point[c.Feature]
			switch c.Kind {
			case FromMean:
				value -= v.means[row*v.Features+int(c.Feature)]
			case FromCenter:
				value -= float32(float32(v.cells[row][1+c.Feature])*v.Size[c.Feature]) + v.FirstCenter[c.Feature]
			case Distance:
				value = float32(math.Hypot(math.Hypot(float64(point[0]), float64(point[1])), float64(point[2])))
			}
			own[k] = value
		}
	}
	return values, rows
}

func (v *hostVoxels) upload(b backend.Core) (made Voxels, err error) {
	send := func(dtype backend.DType, cols int, data []byte) (m backend.Matrix) {
		if err == nil {
			m, err = backend.NewMatrix(b, dtype, len(data)/dtype.Size()/cols, cols)
		}
		if err == nil {
			err = b.Upload(m, data)
		}
		return m
	}
	coords := send(backend.Int32, 4, hostmem.As[byte](v.cells))
	defer coords.Free()
	made = Voxels{Means: send(backend.Float32, v.Features, hostmem.As[byte](v.means)), Dropped: v.dropped}
	if len(v.Columns) > 0 {
		values, rows := v.pillarPoints()
		made.Points, made.Rows = send(backend.Float32, len(v.Columns), hostmem.As[byte](values)), send(backend.Int32, 1, hostmem.As[byte](rows))
	}
	if err == nil {
		made.Cells, err = b.Index(coords)
	}
	if err != nil {
		made.Cells = nil
		made.Free()
	}
	return made, err
}
