// Package conv has the operators that lead from cells to their neighbours through a kernel: sparse
// convolution, in floats and in int8, and local pooling.
//
// A kernel map lists, for each output cell and each position of the kernel, the input row that feeds it.
// A [Relation] says which cells come out, and finds the map.
package conv

import (
	"cmp"
	"errors"
	"math"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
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
	Kind     Kind             `json:"kind"`
	Geometry backend.Geometry `json:"kernel"`
	// Clip bounds the cells that are made as torch-lattice does.
	Clip bool `json:"clip"`
	// Limit, unless it is zero, bounds them to those from 0 up to this, as spconv's spatial shape does.
	Limit [3]int `json:"limit"`
	// Trim leaves out those whose kernel ends beyond the greatest input cell and the padding, as TorchSparse 2.1 does.
	Trim bool `json:"trim"`
	// Image, unless it is zero, is the height and width of the images whose pixels are produced.
	Image [2]int `json:"-"`

	pool bool // a pool clips by other rules, and leaves nothing for Transposed
}

func (r Relation) upwards() bool { return r.Kind == Transposed || r.Kind == Generative }

// cells returns the output's cells, and builds the map. target may be nil.
func (r Relation) cells(in, target *op.Support) (*op.Support, error) {
	if err := r.checkBounds(target); err != nil {
		return nil, err
	}
	out, err := r.chooseCells(in, target)
	if err != nil {
		return nil, err
	}
	_, err = r.kernelMap(in, out)
	return out, err
}

func (r Relation) chooseCells(in, target *op.Support) (*op.Support, error) {
	switch {
	case r.Image != [2]int{}:
		batches, err := in.BatchCount()
		if err != nil {
			return nil, err
		}
		return in.Device().Pixels(batches, r.Image[0], r.Image[1])
	case r.Kind == Submanifold:
		return in, checkSubmanifold(r.Geometry, target)
	case target != nil:
		return target, r.checkTarget(in, target)
	case r.Geometry == backend.Point() && !r.pool && !r.limited():
		return in, nil
	case r.Kind == Transposed:
		return source(in, r.Geometry)
	}
	return op.Derive(in, in, r, func() (*op.Support, error) { return r.generate(in) })
}

func checkSubmanifold(g backend.Geometry, target *op.Support) error {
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

func (r Relation) checkTarget(in, target *op.Support) error {
	stride, err := r.strideAfter(in.Layout())
	if err != nil || stride != target.Layout().Stride {
		return fault.New(fault.ErrArgument, "this does not lead from the input's stride %v to the target's %v",
			in.Layout().Stride, target.Layout().Stride)
	}
	return nil
}

func (r Relation) strideAfter(in op.Layout) ([3]int, error) {
	stride := in.Stride
	for axis, s := range r.Geometry.Stride {
		switch {
		case !r.upwards():
			stride[axis] *= s
		case stride[axis]%s == 0:
			stride[axis] /= s
		default:
			return stride, fault.New(fault.ErrArgument, "the input's stride %v is not a multiple of the kernel's", in.Stride)
		}
	}
	return stride, nil
}

// SizeAfter returns the size of a dense output.
func (r Relation) SizeAfter(size [3]int) [3]int {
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

// layoutAfter returns that of the cells which r makes.
func (r Relation) layoutAfter(layout op.Layout) (_ op.Layout, err error) {
	if layout.Stride, err = r.strideAfter(layout); err != nil {
		return layout, err
	}
	if layout.Ranged {
		layout.Range = cmp.Or(r.Limit, r.SizeAfter(layout.Range))
	}
	return layout, layout.Check()
}

// generate returns every cell that the input reaches.
func (r Relation) generate(in *op.Support) (out *op.Support, _ error) {
	layout, err := r.layoutAfter(in.Layout())
	if err != nil {
		return nil, err
	}
	if in.Traced() {
		out = op.NewSupport(in.Device(), nil, layout)
	} else if out, err = r.reached(in, layout); err != nil {
		return nil, err
	}
	if r.undilatedConv() {
		out.WithOrigin(op.Origin{Cells: in, Kernel: r.Geometry})
	}
	return out, nil
}

func (r Relation) reached(in *op.Support, layout op.Layout) (*op.Support, error) {
	reach, trimmed := r.reachFrom(in.Layout())
	if trimmed {
		box, err := in.Bounds()
		if err != nil {
			return nil, err
		}
		endBefore(&reach, r.sizeAfterGreatest(box.Hi))
	}
	return in.Reached(reach, layout)
}

// Derivation implements op.Deriver.
func (r Relation) Derivation(in op.Layout) (op.Derivation, bool) {
	reach, trimmed := r.reachFrom(in)
	layout, err := r.layoutAfter(in) // which Infer will report
	generates := (r.Kind == Strided || r.Kind == Generative) && r.Image == [2]int{}
	return op.Derivation{Rule: reach.Rule(), Layout: layout}, generates && !trimmed && err == nil
}

func (r Relation) undilatedConv() bool {
	return r.Kind == Strided && !r.pool && r.Geometry.Dilation == backend.Point().Dilation
}

// source returns the cells that a strided convolution with geometry g turned into s.
func source(s *op.Support, g backend.Geometry) (*op.Support, error) {
	const remedy = "give the cells to produce with conv.Onto, or use conv.Generative"
	origin := s.Origin()
	switch {
	case origin.Cells == nil:
		return nil, fault.New(fault.ErrArgument, "the input's cells did not come from an undilated strided convolution: %s", remedy)
	case origin.Cells.Freed():
		return nil, fault.New(fault.ErrArgument, "the cells that the input's came from have been freed")
	case origin.Kernel != g:
		return nil, fault.New(fault.ErrArgument, "the input's cells came from a convolution with %v: use that geometry, %s", origin.Kernel, remedy)
	}
	return origin.Cells, nil
}

// kernel returns the geometry with the padding that the kind implies.
func (r Relation) kernel() backend.Geometry {
	if r.Kind == Submanifold {
		return r.Geometry.Centered()
	}
	return r.Geometry
}

// kernelMap returns nil if a convolution maps each row to itself, or if either side is traced.
func (r Relation) kernelMap(in, out *op.Support) (backend.Map, error) {
	g := r.kernel()
	eachToItself := in == out && !r.pool && g.Volume() == 1 && g.Padding == [3]int{} && g.Stride == backend.Point().Stride
	if r.Kind == Linear || eachToItself || in.Traced() || out.Traced() {
		return nil, nil
	}
	if !r.upwards() {
		return forwardMap(in, out, g)
	}
	// The inverse of the map that leads the other way, which in a U-Net the encoder has built already.
	type inverse backend.Geometry
	return op.Derive(in, out, inverse(g), func() (backend.Map, error) {
		forward, err := forwardMap(out, in, g)
		if err != nil {
			return nil, err
		}
		return op.AdmitMap(in, out, g.Volume(), func() (backend.Map, error) { return in.Device().Backend().Invert(forward) })
	})
}

func forwardMap(in, out *op.Support, g backend.Geometry) (backend.Map, error) {
	return op.Derive(in, out, g, func() (backend.Map, error) { return op.NewMap(in, out, g) })
}

// mapBetween is kernelMap as a step.
func (r Relation) mapBetween(s *op.Scratch, in, out *op.Support) backend.Map {
	return op.Try(s, func() (backend.Map, error) { return r.kernelMap(in, out) })
}

// mapBack leads from the output's rows back to the input's.
func (r Relation) mapBack(s *op.Scratch, in, out *op.Support) backend.Map {
	switch r.Kind {
	case Strided:
		r.Kind = Transposed
	case Transposed, Generative:
		r.Kind = Strided
	}
	return r.mapBetween(s, out, in)
}

// Reach implements op.Local.
func (r Relation) Reach(axis int, result op.Span) (op.Span, error) {
	if r.Trim {
		return result, errors.New("the cells that it makes depend on the cloud's extent")
	}
	g := r.kernel()
	if r.upwards() {
		lo, hi := g.OutputsOf(axis, result.Lo, result.Hi)
		return op.Span{Lo: lo, Hi: hi}, nil
	}
	const far = 1 << 34 // beyond any cell, and small enough to multiply
	within := func(cell int64) int64 { return min(max(cell, -far), far) }
	lo, hi := g.InputsOf(axis, result.Lo, result.Hi)
	return op.Span{Lo: within(lo), Hi: within(hi)}, nil
}

// LikelyRows implements op.Estimator, for a result on new cells. A scan's cells lie on surfaces, so
// each halving of the resolution is taken to halve them.
func (r Relation) LikelyRows(_ []*op.Value, rows []float64) float64 {
	if r.Image != [2]int{} {
		return op.Known(r.Image[:])
	}
	g := r.Geometry
	positions := float64(g.Volume())
	step := float64(g.Stride[0]) * float64(g.Stride[1]) * float64(g.Stride[2])
	thickening := math.Pow(max(positions/step, 1), 2.0/3) // where the windows of neighbours overlap
	if r.upwards() {
		return rows[0] * min(positions, step) * thickening
	}
	return rows[0] / math.Cbrt(step) * thickening
}
