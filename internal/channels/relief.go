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

// position returns where a row lies in the world, in sides of a voxel.
func (r *Relief) position(rows *Rows, row int) (p [3]float64) {
	features := rows.Features[row*rows.Stride:]
	for axis, o := range r.offsets {
		p[axis] = float64(rows.Cells[row][axis])
		if o.factor != 0 {
			p[axis] += float64(features[o.channel]) * o.factor
		}
	}
	p[2] *= r.flatness
	return p
}

// Fill gives the rows that are wanted their heights. It asks from several goroutines.
func (g *Ground) Fill(wanted func(row int) bool) {
	g.eachRoot(func(t *root) {
		for _, row := range t.rows {
			if wanted(int(row)) {
				g.fill(int(row))
			}
		}
	})
}

func (g *Ground) fill(row int) {
	r := g.relief
	p, features := r.position(&g.rows, row), g.rows.Features[row*g.rows.Stride:]
	n, i := r.finest, g.squareOf[row]
	for k := range r.heights {
		h := &r.heights[k]
		for ; n < h.level; n++ {
			i = g.levels[n].squares[i].parent
		}
		var above float64
		switch l := &g.levels[n]; h.surface {
		case aboveOpening:
			above = p[2] - l.opened[i]
		case abovePlane:
			above = p[2] - l.planes[i].at(&l.squares[i].lowest, &p)
		case raised:
			above = l.floors[i] - l.wide[i]
		case enclosed:
			above = max(l.floors[i]-l.sealed[i], 0)
		}
		features[h.channel] = compress(float32(above)) * h.factor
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
