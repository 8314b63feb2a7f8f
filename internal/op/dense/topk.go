package dense

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// TopK finds the K greatest values along the last axis, best first. Its results are those, and their int64
// indices. Of equal values the earlier wins, and NaN comes last. It picks them on the host.
type TopK struct {
	K int `json:"k"`
}

func init() { op.Define(TopK{}, op.Definition{Name: "top_k", Operands: []string{"x"}}) }

func (t TopK) String() string { return fmt.Sprint("top ", t.K) }

// Infer implements op.Op.
func (t TopK) Infer(in []*op.Value) (op.Type, error) {
	x := in[0]
	if err := cmp.Or(op.ExpectDense(x, "input"), op.ExpectFloats(x, "input"), op.CheckDense(x.Dims()...)); err != nil {
		return op.Type{}, err
	}
	if n := x.Channels(); t.K < 1 || t.K > math.MaxInt32 || n != op.Any && t.K > n {
		return op.Type{}, fault.New(fault.ErrShape, "k must be from 1 to the last dimension of %s", op.FormatShape(x.Dims()))
	}
	return op.TupleOf(t.results(x)), nil
}

func (t TopK) results(x *op.Value) (values, indices op.Type) {
	shape := slices.Clone(x.Dims())
	shape[len(shape)-1] = t.K
	return x.Type().Dense(shape...), op.Type{Device: x.Device(), DType: backend.Int64, Shape: shape}
}

// Build implements op.SelfSized.
func (t TopK) Build(_ context.Context, in []*op.Value) (*op.Value, error) {
	x := in[0]
	all, err := op.DownloadAs[float64](x)
	if err != nil {
		return nil, err
	}
	var best []float64
	var places []int64
	for row := range slices.Chunk(all, x.Channels()) {
		for _, place := range op.Greatest(op.Counting(len(row)), row, t.K) {
			best = append(best, row[place])
			places = append(places, int64(place))
		}
	}
	valuesType, indicesType := t.results(x)
	values, errValues := op.UploadFloats(valuesType, best)
	indices, errIndices := op.Upload(indicesType, places)
	results := op.Tuple(x.Device(), values, indices)
	if err := cmp.Or(errValues, errIndices); err != nil {
		results.Free()
		return nil, err
	}
	return results, nil
}

// Backward implements op.Differentiable.
func (t TopK) Backward(p *op.Pullback) {
	x := p.In[0].Data()
	p.Give(0, func() *op.Value {
		from := op.NoRows(x.Rows * x.Cols)
		for i, place := range op.Fetch[int32](p.Scratch, p.Out.Results()[1]) {
			from[i/t.K*x.Cols+int(place)] = int32(i)
		}
		return p.Gather(p.Dy.Results()[0].Data().Column(), from)
	})
}
