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

// Batch is (x − mean)/√(variance + Eps)·weight + bias, with stored statistics. Training puts a [Live] in its place.
type Batch struct {
	Eps float64 `json:"eps"`
}

// BatchOperands names the operands of a Batch.
var BatchOperands = []string{"x", "mean", "variance", "weight?", "bias?"}

func init() { op.Define(Batch{}, op.Definition{Name: "batch_norm", Operands: BatchOperands}) }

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

// Forward implements op.Kernel.
func (n Batch) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	s, err := n.cachedScaling(in)
	if err != nil {
		return err
	}
	return pointwise.Affine{}.Forward(ctx, out, []*op.Value{in[BatchInput], s.Scale, s.Shift})
}

// cachedScaling is Scaling, for which the statistics visit the host only the first time.
func (n Batch) cachedScaling(in []*op.Value) (pointwise.Scaling, error) {
	type key struct {
		Batch
		dtype              backend.DType
		mean, weight, bias *op.Value
	}
	k := key{n, in[BatchInput].DType().Wide(), in[BatchMean], in[BatchWeight], in[BatchBias]}
	return op.Cached(in[BatchVariance], k, func() (pointwise.Scaling, error) { return n.Scaling(in) })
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
