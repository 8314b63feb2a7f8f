package op

import (
	"math"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

// Kind says which cells a convolution or a pool produces.
type Kind string

// The kinds. A target, where one is allowed, overrides the cells.
const (
	Submanifold Kind = "submanifold" // the input's
	Strided     Kind = "strided"     // all that the input reaches
	Transposed  Kind = "transposed"  // those that a strided convolution started from
	Generative  Kind = "generative"  // all that the input reaches, transposed
	Linear      Kind = "linear"      // the input's rows, through (Cin,Cout) weights
)

// Relation leads from input cells to output cells.
type Relation struct {
	Kind     Kind
	Geometry backend.Geometry
	// Clip bounds the cells that are made as torch-lattice does.
	Clip bool

	pool bool // a pool clips by other rules, and leaves nothing for Transposed
}

func (r Relation) upwards() bool { return r.Kind == Transposed || r.Kind == Generative }

// cells returns the output's cells, and builds the map. target may be nil.
func (r Relation) cells(in, target *Support) (out *Support, err error) {
	switch {
	case r.Kind == Submanifold:
		out, err = in, checkSubmanifold(r.Geometry, target)
	case target != nil:
		stride, err := r.strideAfter(in)
		if out = target; err != nil || stride != target.layout.Stride {
			return nil, fault.New(fault.ErrArgument, "this does not lead from the input's stride %v to the target's %v", in.layout.Stride, target.layout.Stride)
		}
	case r.Geometry == backend.Point() && !r.pool:
		out = in
	case r.Kind == Transposed:
		out, err = in.source(r.Geometry)
	default:
		out, err = derive(in, in, r, func() (*Support, error) { return r.generate(in) })
	}
	if err == nil {
		_, err = r.kernelMap(in, out)
	}
	return out, err
}

func checkSubmanifold(g backend.Geometry, target *Support) error {
	switch {
	case g.Volume()%2 == 0:
		return fault.New(fault.ErrArgument, "an even kernel has no centre: use odd sizes, or a strided convolution")
	case g.Stride != backend.Point().Stride || target != nil:
		return fault.New(fault.ErrArgument, "it keeps its input's cells: for a stride or a target, use a strided convolution")
	case g.Padding != [3]int{} && g != g.Centered():
		return fault.New(fault.ErrArgument, "it is always centred, with padding %v: leave the padding out", g.Centered().Padding)
	}
	return nil
}

func (r Relation) strideAfter(in *Support) ([3]int, error) {
	stride := in.layout.Stride
	for axis, s := range r.Geometry.Stride {
		switch {
		case !r.upwards():
			stride[axis] *= s
		case stride[axis]%s == 0:
			stride[axis] /= s
		default:
			return stride, fault.New(fault.ErrArgument, "the input's stride %v is not a multiple of the kernel's", in.layout.Stride)
		}
	}
	return stride, nil
}

// rangeAfter returns the size of a dense output.
func (r Relation) rangeAfter(size [3]int) [3]int {
	g := r.Geometry
	for axis, n := range size {
		span := g.Dilation[axis]*(g.Size[axis]-1) + 1 - 2*g.Padding[axis]
		switch {
		case r.upwards() && r.pool && r.Clip: // torch-lattice leaves it unscaled
		case r.upwards():
			size[axis] = max(0, (n-1)*g.Stride[axis]+span)
		default:
			size[axis] = max(0, n-span+g.Stride[axis]) / g.Stride[axis]
		}
	}
	return size
}

func (r Relation) generate(in *Support) (_ *Support, err error) {
	out := newSorted(in.device, nil, in.layout)
	if out.layout.Stride, err = r.strideAfter(in); err != nil {
		return nil, err
	}
	if in.layout.Ranged {
		out.layout.Range = r.rangeAfter(in.layout.Range)
	}
	if r.undilatedConv() {
		out.origin, out.via = in, r.Geometry
	}
	if err := out.layout.Check(); err != nil || in.traced() {
		return out, err
	}
	reach := backend.Unclipped(r.Geometry)
	if reach.Transposed = r.upwards(); r.Clip && !r.upwards() {
		reach.Lo = [3]int32{}
		if reach.Hi, err = r.upperBound(in, reach.Hi); err != nil {
			return nil, err
		}
	}
	out.allowance = in.allowance
	return out, out.fill(in.cells, reach)
}

func (r Relation) undilatedConv() bool {
	return r.Kind == Strided && !r.pool && r.Geometry.Dilation == backend.Point().Dilation
}

// upperBound follows torch-lattice: without a declared range, only an undilated
// convolution has a bound, which it takes from the greatest input.
func (r Relation) upperBound(in *Support, hi [3]int32) ([3]int32, error) {
	size := in.layout.Range
	if !in.layout.Ranged {
		if !r.undilatedConv() {
			return hi, nil
		}
		b, err := in.bounds()
		if err != nil {
			return hi, err
		}
		size = [3]int{int(b.hi[1]) + 1, int(b.hi[2]) + 1, int(b.hi[3]) + 1}
	}
	for axis, n := range r.rangeAfter(size) {
		hi[axis] = int32(min(n-1, math.MaxInt32))
	}
	return hi, nil
}

// source returns the cells that a strided convolution with geometry g turned into s.
func (s *Support) source(g backend.Geometry) (*Support, error) {
	const remedy = "give the cells to produce with conv.Onto, or use conv.Generative"
	switch {
	case s.origin == nil:
		return nil, fault.New(fault.ErrArgument, "the input's cells did not come from an undilated strided convolution: %s", remedy)
	case s.origin.isFreed():
		return nil, fault.New(fault.ErrArgument, "the cells that the input's came from have been freed")
	case s.via != g:
		return nil, fault.New(fault.ErrArgument, "the input's cells came from a convolution with %v: use that geometry, %s", s.via, remedy)
	}
	return s.origin, nil
}

// kernelMap returns nil if a convolution maps each row to itself, or if either
// side is traced.
func (r Relation) kernelMap(in, out *Support) (backend.Map, error) {
	g := r.Geometry
	if r.Kind == Submanifold {
		g = g.Centered()
	}
	if in == out && !r.pool && g.Volume() == 1 && g.Offset(0) == [3]int64{} || in.traced() || out.traced() {
		return nil, nil
	}
	if !r.upwards() {
		return forwardMap(in, out, g)
	}
	// The inverse of the map that leads the other way, which in a U-Net the
	// encoder has built already.
	type inverse backend.Geometry
	return derive(in, out, inverse(g), func() (backend.Map, error) {
		forward, err := forwardMap(out, in, g)
		if err != nil {
			return nil, err
		}
		return buildMap(in, out, g.Volume(), func() (backend.Map, error) { return in.device.backend.Invert(forward) })
	})
}

func forwardMap(in, out *Support, g backend.Geometry) (backend.Map, error) {
	return derive(in, out, g, func() (backend.Map, error) { return newMap(in, out, g) })
}

func newMap(in, out *Support, g backend.Geometry) (backend.Map, error) {
	return buildMap(in, out, g.Volume(), func() (backend.Map, error) { return in.device.backend.Map(in.cells, out.cells, g) })
}

// lookUp returns the table of the map from in to out, (rows of out, volume) int32.
func lookUp(in, out *Support, g backend.Geometry) (*Value, error) {
	type table backend.Geometry
	return derive(in, out, table(g), func() (*Value, error) {
		m, err := newMap(in, out, g)
		if err != nil {
			return nil, err
		}
		defer m.Free()
		return Compute(Type{Device: in.device, DType: backend.Int32, Shape: []int{out.Rows(), g.Volume()}}, m.Table)
	})
}

// Clips reports whether o may drop cells as torch-lattice does.
func Clips(o Op) bool {
	r, ok := o.(interface{ clips() bool })
	return ok && r.clips()
}

func (r Relation) clips() bool { return r.Clip && r.Kind == Strided }
