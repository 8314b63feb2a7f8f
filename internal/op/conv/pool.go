package conv

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// Pool reduces the input rows that a Strided or Generative relation leads from.
type Pool struct {
	Relation
	Reduction backend.Reduction `json:"reduction"`
	// Trilinear weights a mean by how near each position is to the kernel's centre.
	Trilinear bool `json:"trilinear"`
}

func init() {
	op.Define(Pool{Relation: Relation{Geometry: backend.Point()}, Reduction: backend.Mean}, op.Definition{
		Name: "pool", Operands: []string{"x", "target?"}, Needs: backend.Pooling,
	})
}

// Apply applies p, with the defaults of its geometry filled in. target may be nil.
func (p Pool) Apply(x, target *op.Value) (*op.Value, error) {
	p.Geometry = p.Geometry.WithDefaults()
	return op.Apply(p, x, target)
}

func (p Pool) String() string {
	name := p.Reduction.String()
	if p.Trilinear {
		name = "trilinear"
	}
	return fmt.Sprintf("%s %s pool, %v%s", p.Kind, name, p.Geometry, p.boundsText())
}

func (p Pool) relation() Relation {
	r := p.Relation
	r.pool = true
	return r
}

// Derivation implements op.Deriver.
func (p Pool) Derivation(in op.Layout) (op.Derivation, bool) { return p.relation().Derivation(in) }

// Infer implements op.Op.
func (p Pool) Infer(in []*op.Value) (op.Type, error) {
	x, target := in[0], in[1]
	if err := cmp.Or(p.Geometry.Check(), op.OneOf("kind", p.Kind, Strided, Generative), op.ExpectSparse(x, "input"), op.ExpectTarget(target)); err != nil {
		return op.Type{}, err
	}
	if p.Trilinear && (p.Reduction != backend.Mean || p.Geometry != Tent(p.Geometry.Stride).WithDefaults()) {
		return op.Type{}, fault.New(fault.ErrArgument, "it must be a mean, with size 2·stride − 1 and padding stride − 1")
	}
	out, err := p.relation().cells(x.Support(), target.Support())
	if err != nil {
		return op.Type{}, err
	}
	return x.Type().On(out), nil
}

// Forward implements op.Kernel.
func (p Pool) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	s := op.NewScratch(ctx, out)
	defer s.Free()
	m := p.relation().mapBetween(s, in[0].Support(), out.Support())
	shares := p.shares(s, out.Device())
	return s.Do(func() error { return s.Backend().Pool(out.Data(), in[0].Data(), m, p.Reduction, shares) })
}

// Backward implements op.Differentiable.
func (p Pool) Backward(back *op.Pullback) {
	x := back.In[0]
	from, to := x.Support(), back.Out.Support()
	back.Give(0, func() *op.Value {
		forward := p.relation().mapBetween(back.Scratch, from, to)
		if card := back.Scatterer(); card != nil && p.Reduction == backend.Max {
			inverse := p.relation().mapBack(back.Scratch, from, to)
			return back.Like(x, func(dx backend.Matrix) error {
				return card.MaxPoolGradient(dx, back.Dy.Data(), x.Data(), forward, inverse)
			})
		}
		if p.Reduction == backend.Max {
			volume := p.Geometry.Volume()
			table := back.MatrixOf(backend.Int32, to.Rows(), volume, func(dst backend.Matrix) error { return forward.Table(dst) })
			inputsOf := slices.Collect(slices.Chunk(op.Fetch[int32](back.Scratch, table), volume))
			return back.ThroughMaximum(x, back.Dy, inputsOf)
		}
		shares := p.shares(back.Scratch, x.Device())
		sum := func(like *op.Value, src backend.Matrix, m backend.Map) *op.Value {
			return back.Like(like, func(dst backend.Matrix) error { return back.Backend().Pool(dst, src, m, backend.Sum, shares) })
		}
		dy := back.Dy
		if p.Reduction == backend.Mean {
			totals := sum(dy, back.Filled(x.DType(), 1, x.Data().Rows, x.Channels()), forward)
			dy = back.Combine(dy, totals, backend.Div) // by zero only in rows that no pair leads from
		}
		return sum(x, dy.Data(), p.relation().mapBack(back.Scratch, from, to))
	})
}

// Tent returns the geometry of trilinear upsampling.
func Tent(stride [3]int) backend.Geometry {
	g := backend.Geometry{Stride: stride}
	for axis, s := range stride {
		g.Size[axis] = 2*s - 1
		g.Padding[axis] = s - 1
	}
	return g
}

// shares returns the weight of each position, or nothing if they are equal. A trilinear weight is
// multiplied by the strides, which makes it a whole number, and so exact.
func (p Pool) shares(s *op.Scratch, d *op.Device) backend.Matrix {
	if !p.Trilinear {
		return backend.Matrix{}
	}
	g := p.Geometry
	shares := slices.Repeat([]float32{1}, g.Volume())
	for position := range shares {
		for axis, offset := range g.Offset(position) {
			shares[position] *= float32(int64(g.Stride[axis]) - max(offset, -offset))
		}
	}
	t := op.Type{Device: d, DType: backend.Float32, Shape: []int{len(shares)}}
	return s.Make(func() (*op.Value, error) { return op.Upload(t, shares) }).Data()
}
