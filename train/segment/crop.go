package segment

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/golattice/go-lattice/internal/channels"
)

// Unless the options give its side, a crop is widened from the least, in voxels, until it has about so many points.
const leastSide, mostSide, cropPoints = 96, 1280, 8000

// crop is a square of a source, changed at random. Its memory is reused from step to step.
type crop struct {
	// The points of the square come first. The others are only there to give them their heights.
	own      int
	points   [][3]float64
	labels   []int32
	cells    []channels.Cell
	features []float32

	around, buffer []uint32 // records
}

// cut depends on nothing but its arguments, so that a run can be resumed.
func (c *crop) cut(d *dataset, o *Options, r *rand.Rand) error {
	s, centre := d.centre(r)
	voxel := o.Metadata.VoxelSize
	how, middle := o.Augmentation.draw(r, voxel), centre.point()
	side := o.Crop
	if side == 0 {
		side, how.keep = d.fit(s, middle, how.keep, voxel)
	}
	// The crop lies at positive x and y, and as far above 0 as it does above the cloud's lowest point, unless
	// that is a stray one. The shift moves it against the grids of every level.
	const deepest = 1 << 14 // in voxels
	middle[2] = max(s.floor, middle[2]-deepest*voxel)
	reach, shift := side*(1+o.Augmentation.Scale), float64(max(64, d.relief.Reach()))*voxel
	grid := channels.Grid{Scale: [3]float64{1, 1, 1}, Voxel: o.Metadata.VoxelSides()}
	grid.Origin = [3]float64{-reach - shift*r.Float64(), -reach - shift*r.Float64(), -o.heightShift() * voxel * r.Float64()}

	c.points, c.labels, c.features, c.around = c.points[:0], c.labels[:0], c.features[:0], c.around[:0]
	c.add(d, centre, middle, how) // so that it is never empty
	// A cloud often ends before the heights' reach does.
	margin := float64(d.relief.Reach()) * voxel * min(5*r.Float64(), 1)
	if err := c.read(d, s, middle, side/2, margin, how); err != nil {
		return err
	}
	c.own = len(c.points)
	for point := range slices.Chunk(c.around, d.words()) {
		c.add(d, point, middle, how)
	}
	return c.describe(d, &grid, channels.Moved(d.channels, o.Metadata.FromMinimum, how.hidesReturns))
}

// fit returns the side of a crop, and a share of points to keep that does not leave it nearly empty.
func (d *dataset) fit(s *source, middle [3]float64, keep, voxel float64) (side, kept float64) {
	at, points := d.placeOf(middle[0], middle[1]), 0
	near := s.between([2]int64{at[0] - 1, at[1] - 1}, [2]int64{at[0] + 1, at[1] + 1})
	for _, b := range near {
		points += b.points
	}
	density := float64(points) / float64(len(near)*blockVoxels*blockVoxels)
	kept = min(max(keep, cropPoints/(density*mostSide*mostSide)), 1)
	return voxel * min(max(math.Sqrt(cropPoints/(density*kept)), leastSide), mostSide), kept
}

// read adds the points within a distance of the middle, and keeps a sample of those in a margin around that.
func (c *crop) read(d *dataset, s *source, middle [3]float64, half, margin float64, how *change) error {
	corner := func(by float64) [2]int64 { return d.placeOf(middle[0]+by, middle[1]+by) }
	lo, hi := corner(-half), corner(half)
	for _, b := range s.between(corner(-half-margin), corner(half+margin)) {
		count := min(int(how.keep*float64(b.points)+how.Float64()), b.points)
		// Only coarse squares reach far, and a few points tell how low those are.
		if ring := max(lo[0]-b.place[0], b.place[0]-hi[0], lo[1]-b.place[1], b.place[1]-hi[1]); ring > 0 {
			count = min(count, max(1024>>(2*ring), 16))
		}
		c.buffer = slices.Grow(c.buffer[:0], count*d.words())[:count*d.words()]
		if err := d.spool.Read(&b.Bin, how.IntN(b.points-count+1)*d.words(), c.buffer); err != nil {
			return err
		}
		outside := 0
		for words := range slices.Chunk(c.buffer, d.words()) {
			p := record(words).point()
			switch distance := max(math.Abs(p[0]-middle[0]), math.Abs(p[1]-middle[1])); {
			case words[echoWord]&how.echo != how.echo:
			case distance <= half:
				c.add(d, words, middle, how)
			case distance <= half+margin && outside < 512:
				c.around, outside = append(c.around, words...), outside+1
			}
		}
	}
	return nil
}

func (c *crop) add(d *dataset, r record, middle [3]float64, how *change) {
	p, label := r.point(), r.label()
	p, isStray := how.move([3]float64{p[0] - middle[0], p[1] - middle[1], p[2] - middle[2]})
	if isStray {
		label = -1
	}
	c.points, c.labels = append(c.points, p), append(c.labels, label)
	c.features = append(c.features, make([]float32, len(d.channels))...)
	row := c.features[len(c.features)-len(d.channels):]
	for k, v := range r.channels() {
		row[d.recorded[k]] = v
	}
}

// describe finds the cells, and the channels that depend on where the points now are.
func (c *crop) describe(d *dataset, grid *channels.Grid, moved channels.Binding) error {
	const inCache = 256
	width := len(d.channels)
	c.cells = slices.Grow(c.cells[:0], len(c.points))[:len(c.points)]
	for lo := 0; lo < len(c.points); lo += inCache {
		moved.Fill(channels.Rows{Cells: c.cells[lo:], Features: c.features[lo*width:], Stride: width}, c.points[lo:min(lo+inCache, len(c.points))], 0, grid)
	}
	if d.relief.Reach() == 0 {
		return nil
	}
	ground, err := d.relief.Measure(channels.Rows{Cells: c.cells, Features: c.features, Stride: width}, nil, 1, func(int64) error { return nil })
	if err == nil {
		ground.Fill(c.own)
	}
	return err
}

func (c *crop) labelled() (n int) {
	for _, label := range c.labels[:c.own] {
		if label >= 0 {
			n++
		}
	}
	return n
}
