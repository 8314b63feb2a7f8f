package channels

import (
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/golattice/go-lattice/internal/fault"
)

// surface is a way to measure a height, from the lowest point in each square of a grid.
type surface int

const (
	aboveOpening surface = iota // of a point, above their opening by 3×3 squares
	abovePlane                  // of a point, above a plane through those of the 3×3 squares around
	raised                      // of the floor of its square, above the opening of the floors by 9×9
	enclosed                    // the same, but 0 for what reaches the edge of the cloud
)

const wideRadius = 4

var (
	surfacePrefixes = [...]string{aboveOpening: "above_opening_", abovePlane: "above_plane_", raised: "raised_", enclosed: "enclosed_"}
	// surfaceReach counts squares, with a point's own.
	surfaceReach = [...]int64{aboveOpening: 3, abovePlane: 2, raised: 2*wideRadius + 1, enclosed: 2*wideRadius + 1}
)

const coarsestLevel = 10

// height is a channel that says how far a point is above a surface, whose squares have a side of 2^level voxels.
type height struct {
	surface surface
	level   int
	channel int
	factor  float32
}

// parseHeight returns false for the name of any other channel.
func parseHeight(name string) (_ height, ok bool, _ error) {
	for i, prefix := range surfacePrefixes {
		text, found := strings.CutPrefix(name, prefix)
		side, err := strconv.ParseUint(text, 10, 64)
		if !found || err != nil {
			continue
		}
		if bits.OnesCount64(side) != 1 || side > 1<<coarsestLevel {
			return height{}, true, fault.New(fault.ErrArgument, "feature %q: the side must be a power of two, up to %d voxels", name, 1<<coarsestLevel)
		}
		return height{surface: surface(i), level: bits.TrailingZeros64(side)}, true, nil
	}
	return height{}, false, nil
}

// Relief works out the channels that depend on the points around. The zero value has none.
type Relief struct {
	heights          []height // finest first
	offsets          [3]offset
	finest, coarsest int
	flatness         float64 // a voxel's height over its side
}

// offset is the channel that says where in its voxel a point lies. Its factor is 0 if there is none.
type offset struct {
	channel int
	factor  float64
}

// NewRelief takes a list that has been parsed, and the sides of a voxel.
func NewRelief(list []Channel, voxel [3]float64) (r Relief) {
	for c, channel := range list {
		if h, ok, _ := parseHeight(channel.Name); ok {
			h.channel, h.factor = c, float32(1/channel.Divisor)
			r.heights = append(r.heights, h)
		}
		if axis := slices.Index(derived[offsetX:one], channel.Name); axis >= 0 {
			r.offsets[axis] = offset{c, channel.Divisor}
		}
	}
	if r.heights == nil {
		return Relief{}
	}
	slices.SortStableFunc(r.heights, func(a, b height) int { return a.level - b.level })
	r.finest, r.coarsest = r.heights[0].level, r.heights[len(r.heights)-1].level
	r.flatness = voxel[2] / voxel[0]
	return r
}

// Reach returns how many cells away, in x or y, a point can be and change another's channels.
func (r *Relief) Reach() int64 { return r.reachBelow(coarsestLevel + 1) }

func (r *Relief) reachBelow(level int) (cells int64) {
	for _, h := range r.heights {
		if h.level < level {
			cells = max(cells, surfaceReach[h.surface]<<h.level+r.PatchRim())
		}
	}
	return cells
}

// Others lists those of so many channels that are no heights.
func (r *Relief) Others(channels int) (others []int) {
	for c := range channels {
		if !slices.ContainsFunc(r.heights, func(h height) bool { return h.channel == c }) {
			others = append(others, c)
		}
	}
	return others
}

func (r *Relief) needs(s surface, level int) bool {
	return slices.ContainsFunc(r.heights, func(h height) bool { return h.surface == s && h.level == level })
}

// position returns where a point lies in the world, in sides of a voxel.
func (r *Relief) position(cell *Cell, features []float32) (x, y, z float64) {
	along := func(axis int) float64 {
		if o := &r.offsets[axis]; o.factor != 0 {
			return float64(cell[axis]) + float64(float64(features[o.channel])*o.factor)
		}
		return float64(cell[axis])
	}
	return along(0), along(1), along(2) * r.flatness
}

// Fill gives that many of the first rows their heights.
func (g *Ground) Fill(rows int) {
	g.eachRoot(func(t *root) {
		wanted, _ := slices.BinarySearch(t.rows, int32(rows))
		var b batch
		for some := range slices.Chunk(t.rows[:wanted], len(b.squares)) {
			g.fill(&b, some)
		}
	})
}

// batch is some rows on their way up the quadtree. A height at a time makes short loops with no branch.
type batch struct {
	positions [128][3]float64
	squares   [128]int32
	starts    [128]int // of their features
}

func (g *Ground) fill(b *batch, rows []int32) {
	r, features := g.relief, g.rows.Features
	for k, row := range rows {
		p, start := &b.positions[k], int(row)*g.rows.Stride
		p[0], p[1], p[2] = r.position(&g.rows.Cells[row], features[start:])
		b.squares[k], b.starts[k] = g.squareOf[row], start
	}
	n, squares := r.finest, b.squares[:len(rows)]
	for _, h := range r.heights {
		for ; n < h.level; n++ {
			below := g.levels[n].squares
			for k, i := range squares {
				squares[k] = below[i].parent
			}
		}
		l, column, factor := &g.levels[n], features[h.channel:], h.factor
		switch h.surface {
		case aboveOpening:
			opened := l.opened
			for k, i := range squares {
				column[b.starts[k]] = compress(float32(b.positions[k][2]-opened[i])) * factor
			}
		case abovePlane:
			planes, all := l.planes, l.squares
			for k, i := range squares {
				p := &b.positions[k]
				column[b.starts[k]] = compress(float32(p[2]-planes[i].at(&all[i].lowest, p))) * factor
			}
		case raised:
			floors, wide := l.floors, l.wide
			for k, i := range squares {
				column[b.starts[k]] = compress(float32(floors[i]-wide[i])) * factor
			}
		case enclosed:
			floors, sealed := l.floors, l.sealed
			for k, i := range squares {
				column[b.starts[k]] = compress(float32(max(floors[i]-sealed[i], 0))) * factor
			}
		}
	}
}

// compress lets one channel tell both grass from ground and a roof from a tree. It is log2(1 + 2|h|) / 4 with
// the sign of h, but straight between the powers of two, which takes no logarithm.
func compress(h float32) float32 {
	const signBit, mantissa = 1 << 31, 1 << 23
	sign := math.Float32bits(h) & signBit
	size := math.Float32frombits(math.Float32bits(h) &^ signBit)
	logarithm := float32(int32(math.Float32bits(1+2*size)-math.Float32bits(1))) / mantissa
	return math.Float32frombits(math.Float32bits(logarithm/4) | sign)
}
