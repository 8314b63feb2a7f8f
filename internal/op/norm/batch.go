package norm

import (
	"cmp"
	"context"
	"math"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/pointwise"
)

// The operands of a Batch.
const (
	BatchInput = iota
	BatchMean
	BatchVariance
	BatchWeight
	BatchBias
)

// Batch is (x − mean)/√(variance + Eps)·weight + bias, with stored statistics.
type Batch struct {
	Eps float64 `json:"eps"`
}

// BatchOperands names the operands of a Batch.
var BatchOperands = []string{"x", "mean", "variance", "weight?", "bias?"}

func init() {
	op.Define(Batch{}, op.Definition{Name: "batch_norm", Operands: BatchOperands})
	op.Define(&Live{}, op.Definition{Operands: BatchOperands, Needs: backend.Gradients})
}

func (Batch) String() string { return "batch norm" }

// RowWise implements op.RowWise.
func (Batch) RowWise([]*op.Value) bool { return true }

// Infer implements op.Op.
func (n Batch) Infer(in []*op.Value) (op.Type, error) {
	x := in[BatchInput]
	return x.Type(), cmp.Or(
		op.ExpectFloats(in[BatchMean], "mean", x.Channels()),
		op.ExpectFloats(in[BatchVariance], "variance", x.Channels()),
		check(n.Eps, x, in[BatchWeight], in[BatchBias]),
	)
}

// Forward implements op.Kernel. The statistics visit the host only the first time.
func (n Batch) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	type key struct {
		Batch
		dtype              backend.DType
		mean, weight, bias *op.Value
	}
	k := key{n, out.DType().Wide(), in[BatchMean], in[BatchWeight], in[BatchBias]}
	s, err := op.Cached(in[BatchVariance], k, func() (pointwise.Scaling, error) { return n.Scaling(in) })
	if err != nil {
		return err
	}
	return pointwise.Affine{}.Forward(ctx, out, []*op.Value{in[BatchInput], s.Scale, s.Shift})
}

// Scaling returns the operands of the Affine that does the same.
func (n Batch) Scaling(in []*op.Value) (pointwise.Scaling, error) {
	x := in[BatchInput]
	s := op.NewScratch(context.Background(), x)
	mean := op.Fetch[float64](s, in[BatchMean])
	variance := op.Fetch[float64](s, in[BatchVariance])
	scale := pointwise.PerChannel(s, x, in[BatchWeight], 1)
	shift := pointwise.PerChannel(s, x, in[BatchBias], 0)
	if s.Err != nil {
		return pointwise.Scaling{}, s.Err
	}
	for c := range scale {
		if !(variance[c]+n.eps(x) > 0) {
			return pointwise.Scaling{}, fault.New(fault.ErrArgument, "channel %d has variance %g; with eps it must be positive", c, variance[c])
		}
		scale[c] /= math.Sqrt(variance[c] + n.eps(x))
		shift[c] = math.FMA(-mean[c], scale[c], shift[c])
	}
	return pointwise.UploadScaling(x, scale, shift)
}

func (n Batch) eps(x *op.Value) float64 { return op.Real(n.Eps).In(x.DType()) }

// Backward implements op.Differentiable. The statistics are constants.
func (n Batch) Backward(p *op.Pullback) {
	if p.Wants(BatchMean) || p.Wants(BatchVariance) {
		p.Err = fault.New(fault.ErrArgument, "its statistics have no gradient")
	}
	n.pull(p, op.Fetch[float64](p.Scratch, p.In[BatchMean]), op.Fetch[float64](p.Scratch, p.In[BatchVariance]), false)
}

// pull needs only two sums over the rows: with them, the input's gradient is dy·a + x·b + c for
// each channel. The last two terms come from live statistics.
func (n Batch) pull(p *op.Pullback, mean, variance []float64, live bool) {
	x, dy := p.In[BatchInput], p.Dy.Data()
	dBias, dWeight := p.ColumnSums(p.Dy, x, x.Support())
	a := pointwise.PerChannel(p.Scratch, x, p.In[BatchWeight], 1)
	if p.Err != nil {
		return
	}
	b := make([]float64, len(a))
	c := make([]float64, len(a))
	rows := float64(dy.Rows)
	for i := range a {
		inverse := 1 / math.Sqrt(variance[i]+n.eps(x))
		dWeight[i] = (dWeight[i] - mean[i]*dBias[i]) * inverse
		a[i] *= inverse
		b[i] = -a[i] * inverse * dWeight[i] / rows
		c[i] = -a[i]*dBias[i]/rows - b[i]*mean[i]
	}
	p.Give(BatchWeight, func() *op.Value { return p.Vector(dWeight) })
	p.Give(BatchBias, func() *op.Value { return p.Vector(dBias) })
	p.Give(BatchInput, func() *op.Value {
		overwrite := func(src backend.Matrix, e backend.Epilogue) {
			p.Step(func() error { return p.Backend().Pointwise(dy, src, e) })
		}
		if !live {
			overwrite(dy, backend.Epilogue{Scale: p.Vector(a).Data()})
			return p.Dy
		}
		overwrite(dy, backend.Epilogue{Scale: p.Vector(a).Data(), Shift: p.Vector(c).Data()})
		overwrite(x.Data(), backend.Epilogue{Scale: p.Vector(b).Data(), Residual: dy})
		return p.Dy
	})
}

// Live is a Batch during one step of training. It normalizes by the statistics of its own rows, and keeps them.
type Live struct {
	Batch
	// Mean and Variance, which is biased, are nil if there were no rows.
	Mean, Variance []float64
}

// Forward implements op.Kernel.
func (n *Live) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	x := in[BatchInput]
	rows := float64(x.Data().Rows)
	if rows == 0 {
		return nil
	}
	s := op.NewScratch(ctx, out)
	defer s.Free()
	n.Mean, n.Variance = s.ColumnSums(x, x, x.Support())
	scale := pointwise.PerChannel(s, x, in[BatchWeight], 1)
	shift := pointwise.PerChannel(s, x, in[BatchBias], 0)
	if s.Err != nil {
		return s.Err
	}
	for c := range scale {
		n.Mean[c] /= rows
		n.Variance[c] = max(n.Variance[c]/rows-n.Mean[c]*n.Mean[c], 0)
		scale[c] /= math.Sqrt(n.Variance[c] + n.eps(x))
		shift[c] -= n.Mean[c] * scale[c]
	}
	e := s.Scaling(s.Vector(scale), s.Vector(shift))
	return s.Do(func() error { return s.Backend().Pointwise(out.Data(), x.Data(), e) })
}

// Backward implements op.Differentiable.
func (n *Live) Backward(p *op.Pullback) {
	if n.Mean != nil {
		n.pull(p, n.Mean, n.Variance, true)
	}
}
