package bev

import (
	"cmp"
	"context"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
)

// The operators here are between cells and a dense (B,X,Y,Z,C) volume.

func init() {
	op.Define(ToDense{}, op.Definition{Name: "to_dense", Operands: []string{"x"}})
	op.Define(FromDense{}, op.Definition{Name: "from_dense", Operands: []string{"x"}})
}

// inVolume numbers a cell among all those of a volume.
func inVolume(volume *op.Value) backend.Numbering {
	size := [3]int(volume.Dims()[1:4])
	return backend.Numbering{Box: backend.Box{Hi: size}, BatchStep: op.Product(size[:]), Steps: [3]int{size[1] * size[2], size[2], 1}}
}

// ToDense writes a sparse value into zeros. The volume has the given Size, or if that is all zeros,
// the size of the value's spatial range, which a trace does not know.
type ToDense struct {
	Size [3]int `json:"size"`
}

func (ToDense) String() string { return "to dense" }

// Infer implements op.Op.
func (o ToDense) Infer(in []*op.Value) (op.Type, error) {
	x := in[0]
	if err := op.ExpectSparse(x, "input"); err != nil {
		return op.Type{}, err
	}
	size, layout := o.Size, x.Support().Layout()
	switch {
	case size != [3]int{}:
		if slices.Min(size[:]) < 1 {
			return op.Type{}, fault.New(fault.ErrArgument, "the size must be positive")
		}
	case x.Support().Traced():
		size = [3]int{op.Any, op.Any, op.Any}
	case layout.Ranged:
		size = layout.Range
	default:
		return op.Type{}, fault.New(fault.ErrArgument, "the tensor has no spatial range: make it with lattice.WithRange")
	}
	batches, err := x.Support().BatchCount()
	t := x.Type().Dense(batches, size[0], size[1], size[2], x.Channels())
	return t, cmp.Or(err, op.CheckDense(t.Shape...))
}

// Forward implements op.Kernel.
func (o ToDense) Forward(_ context.Context, out *op.Value, in []*op.Value) error {
	s, n := in[0].Support(), inVolume(out)
	rows, err := op.Derive(s, s, o, func() (*op.Value, error) {
		if err := s.Within(n.Box, outside(n.Hi)); err != nil {
			return nil, err
		}
		return s.RowsAt(n, out.Data().Rows)
	})
	if err != nil {
		return err
	}
	return out.Backend().Gather(out.Data(), in[0].Data(), rows.Data(), 0)
}

// Backward implements op.Differentiable.
func (ToDense) Backward(p *op.Pullback) {
	p.Give(0, func() *op.Value { return p.Gather(p.Dy.Data(), rowsInVolume(p, p.In[0], p.Out)) })
}

func rowsInVolume(p *op.Pullback, x, volume *op.Value) []int32 {
	return op.Try(p.Scratch, func() ([]int32, error) { return x.Support().PlacesOnHost(inVolume(volume)) })
}

// Anchored implements op.Anchored.
func (ToDense) Anchored() bool { return true }

// LikelyRows implements op.Estimator.
func (ToDense) LikelyRows([]*op.Value, []float64) float64 { return 1 }

// FromDense keeps the cells of a volume that are not all zero, with stride 1.
type FromDense struct{}

func (FromDense) String() string { return "from dense" }

// Infer implements op.Op.
func (FromDense) Infer(in []*op.Value) (op.Type, error) {
	v := in[0]
	if err := cmp.Or(op.ExpectFloats(v, "dense tensor", op.Any, op.Any, op.Any, op.Any, op.Any), op.CheckRows(v.Data().Rows)); err != nil {
		return op.Type{}, err
	}
	if v.Channels() < 1 {
		return op.Type{}, fault.New(fault.ErrShape, "the dense tensor has no channels")
	}
	return v.Type().On(op.NewSupport(v.Device(), nil, op.Finest())), nil
}

// Build implements op.SelfSized.
func (FromDense) Build(_ context.Context, in []*op.Value) (*op.Value, error) {
	v, shape := in[0], in[0].Dims()
	values, err := op.DownloadAs[float64](v)
	if err != nil {
		return nil, err
	}
	var rows []int32
	var places []backend.Cell
	for row := range v.Data().Rows {
		if !slices.ContainsFunc(values[row*v.Channels():][:v.Channels()], func(x float64) bool { return x != 0 }) {
			continue
		}
		var c backend.Cell
		for axis, rest := 3, row; axis >= 0; axis-- {
			c[axis] = int32(rest % shape[axis])
			rest /= shape[axis]
		}
		rows = append(rows, int32(row))
		places = append(places, c)
	}
	layout := op.Layout{Stride: op.Finest().Stride, Batches: shape[0], Ranged: true, Range: [3]int(shape[1:4])}
	return cells.PutRows(v, rows, places, layout)
}

// Backward implements op.Differentiable. The cells that were left out get no gradient.
func (FromDense) Backward(p *op.Pullback) {
	volume := p.In[0]
	p.Give(0, func() *op.Value { return p.SumInto(p.Dy, rowsInVolume(p, p.Out, volume), volume.Data().Rows) })
}

// LikelyRows implements op.Estimator. It is the most that there can be.
func (FromDense) LikelyRows(in []*op.Value, rows []float64) float64 {
	return rows[0] * op.Known(in[0].Dims()[:4])
}
