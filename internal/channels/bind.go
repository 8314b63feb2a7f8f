package channels

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/fault"
)

// kind says where a channel comes from. All but attribute are worked out.
type kind int

const (
	kept kind = iota - 2 // it is filled in elsewhere
	attribute
	coordinateX
	coordinateY
	coordinateZ
	offsetX
	offsetY
	offsetZ
	one
	lastReturn
	onlyReturn
	returnNumber
	returnCount
)

var derived = []string{
	"x", "y", "z", "offset_x", "offset_y", "offset_z", "one",
	"last_return", "only_return", "return_number", "number_of_returns",
}

type source struct {
	kind      kind
	attribute cloud.Attribute
	divisor   float64
}

// Binding reads the channels of one cloud's points.
type Binding struct {
	sources []source
	returns returns
	// LacksReturns is set if a channel needs return numbers, and no point has them.
	LacksReturns bool
}

// Bind finds the attributes that the channels need.
func Bind(list []Channel, c *cloud.Cloud) (b Binding, err error) {
	for _, channel := range list {
		s := source{kind: kind(slices.Index(derived, channel.Name)), divisor: channel.Divisor}
		if _, isHeight, _ := parseHeight(channel.Name); isHeight {
			s.kind = kept
		}
		if s.kind == attribute || s.kind >= returnNumber {
			if s.attribute, err = c.Attribute(channel.Name); err != nil && len(c.Points) == 0 {
				s.attribute = cloud.NewAttribute(channel.Name, []float32{}) // an empty message may have no fields
			} else if err != nil {
				return b, fmt.Errorf("%w; choose the input features from those and %q", err, derived[offsetX:returnNumber])
			}
			if t := s.attribute.Type(); t == "string" || strings.HasPrefix(t, "[]") {
				return b, fault.New(fault.ErrDType, "the attribute %q holds %s, and a feature must be a number", channel.Name, t)
			}
		}
		b.sources = append(b.sources, s)
	}
	if slices.ContainsFunc(b.sources, func(s source) bool { return s.kind >= lastReturn }) {
		b.returns = returnsOf(c)
		b.LacksReturns = len(c.Points) > 0 && !b.returns.recorded(len(c.Points))
	}
	for i, s := range b.sources {
		if s.kind >= returnNumber && !b.returns.count.Present() { // one of the pair is alone, and is read as it is
			b.sources[i].kind, b.LacksReturns = attribute, false
		}
	}
	return b, nil
}

// Moved returns a binding for points that have been moved from where they were recorded. It fills the offsets
// afresh, and x, y and z too if asked. With noReturns, each point becomes the only return of its pulse.
func Moved(list []Channel, coordinates, noReturns bool) (b Binding) {
	for _, channel := range list {
		s := source{kind: kind(slices.Index(derived, channel.Name)), divisor: channel.Divisor}
		switch {
		case s.kind >= lastReturn && noReturns:
			s.kind = one
		case s.kind == attribute, s.kind >= lastReturn, s.kind <= coordinateZ && !coordinates:
			s.kind = kept
		}
		b.sources = append(b.sources, s)
	}
	return b
}

// Recorded lists the channels that a point brings along when it is moved.
func Recorded(list []Channel) (indices []int) {
	for c, s := range Moved(list, false, false).sources {
		if _, isHeight, _ := parseHeight(list[c].Name); s.kind == kept && !isHeight {
			indices = append(indices, c)
		}
	}
	return indices
}

// Rows is where the cells and the channels of consecutive points go.
type Rows struct {
	Cells []Cell
	// Features has the channels of one point, and those of the next Stride values further on.
	Features []float32
	Stride   int
}

// Fill finds the rows of some points, whose attributes are the cloud's from first on. It works a column at a
// time, so give it no more points than stay in cache.
//
// A point gets NoCell if a coordinate or a channel is not finite: one such value would spread to all of its
// receptive field.
func (b *Binding) Fill(to Rows, points [][3]float64, first int, g *Grid) {
	g.place(to.Cells, points)
	for c, s := range b.sources {
		column := column{to.Cells[:len(points)], to.Features[c:], to.Stride, s.divisor}
		switch {
		case s.kind == kept:
		case s.kind == attribute:
			column.copy(s.attribute, first)
		case s.kind <= coordinateZ:
			for i := range points {
				// A point that is beyond float32 is refused for its cell, and must not be skipped for this.
				v := float32(g.fromOrigin(int(s.kind), points[i][s.kind]))
				if v > math.MaxFloat32 || v < -math.MaxFloat32 {
					v = 0
				}
				column.set(i, float64(v))
			}
		case s.kind <= offsetZ:
			g.offsets(&column, points, int(s.kind-offsetX))
		case s.kind == one:
			for i := range points {
				column.set(i, 1)
			}
		default:
			for i := range points {
				column.set(i, b.returns.feature(s.kind, first+i))
			}
		}
	}
}

// column is one channel of some rows.
type column struct {
	cells   []Cell
	values  []float32
	stride  int
	divisor float64
}

func (c *column) set(i int, v float64) {
	if c.divisor != 1 {
		v /= c.divisor
	}
	if !(v >= -math.MaxFloat32 && v <= math.MaxFloat32) {
		c.cells[i][0] = NoCell
	}
	c.values[i*c.stride] = float32(v)
}

func (c *column) copy(a cloud.Attribute, first int) {
	if values, ok := cloud.Values[float32](a); ok { // as in a scan, whose frames are short enough for this to show
		for i, v := range values[first:][:len(c.cells)] {
			c.set(i, float64(v))
		}
		return
	}
	for i := range c.cells {
		c.set(i, a.At(first+i))
	}
}
