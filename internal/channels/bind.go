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
	attribute kind = iota - 1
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
		if s.kind == attribute || s.kind >= returnNumber {
			if s.attribute, err = c.Attribute(channel.Name); err != nil {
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
		b.LacksReturns = len(c.Points) > 0 && !b.returns.recorded()
	}
	for i, s := range b.sources {
		if s.kind >= returnNumber && b.returns.count.Len() == 0 { // one of the pair is alone, and is read as it is
			b.sources[i].kind, b.LacksReturns = attribute, false
		}
	}
	return b, nil
}

// WithoutReturns returns a binding for which each point is the last and the only return of its pulse.
func (b Binding) WithoutReturns() Binding {
	b.sources = slices.Clone(b.sources)
	for i, s := range b.sources {
		if s.kind == lastReturn || s.kind == onlyReturn {
			b.sources[i].kind = one
		}
	}
	return b
}

// FillCoordinates overwrites the channels x, y and z with those of a point at p.
func (b *Binding) FillCoordinates(features []float32, p *[3]float64, g *Grid) {
	for c, s := range b.sources {
		if s.kind >= coordinateX && s.kind <= coordinateZ {
			features[c] = float32(float64(float32(g.fromOrigin(int(s.kind), p[s.kind]))) / s.divisor)
		}
	}
}

// Fill writes the channels of point i, which is at p, and finds its cell. It returns false if a
// coordinate or a channel is not finite: one such value would spread to all of its receptive field.
func (b *Binding) Fill(features []float32, cell *Cell, i int, p *[3]float64, g *Grid) bool {
	if !Finite(*p) {
		return false
	}
	var length, within [3]float64
	for axis := range cell {
		length[axis] = g.fromOrigin(axis, p[axis])
		cell[axis], within[axis] = g.locate(axis, length[axis])
	}
	number, count := b.returns.at(i)
	for c := range b.sources {
		s, v := &b.sources[c], 1.0
		switch {
		case s.kind == attribute:
			v = s.attribute.At(i)
		case s.kind <= coordinateZ:
			v = float64(float32(length[s.kind]))
			if math.IsInf(v, 0) {
				v = 0 // its cell has it refused as too far, not skipped
			}
		case s.kind <= offsetZ:
			v = within[s.kind-offsetX] - 0.5
		case s.kind == lastReturn && number < count, s.kind == onlyReturn && count > 1:
			v = 0
		case s.kind == returnNumber:
			v = number
		case s.kind == returnCount:
			v = count
		}
		if s.divisor != 1 {
			v /= s.divisor
		}
		if !(math.Abs(v) <= math.MaxFloat32) {
			return false
		}
		features[c] = float32(v)
	}
	return true
}
