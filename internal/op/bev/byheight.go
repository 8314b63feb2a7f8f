package bev

import (
	"cmp"
	"context"
	"fmt"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/conv"
)

// ByHeight is x·weight[h] + bias, where h is a row's height.
type ByHeight struct {
	Axis int `json:"axis"`
}

func init() {
	op.Define(ByHeight{vertical}, op.Definition{Name: "by_height", Operands: []string{"x", "weight", "bias?"}})
}

func (h ByHeight) String() string { return fmt.Sprintf("weights by axis %d", h.Axis) }

// Infer implements op.Op.
func (h ByHeight) Infer(in []*op.Value) (op.Type, error) {
	x, w := in[0], in[1]
	if err := cmp.Or(checkAxis(h.Axis), op.ExpectSparse(x, "input"), conv.CheckWeight(x, w, 1, op.Any, op.Any, op.Any)); err != nil {
		return op.Type{}, err
	}
	if heights := w.Dims()[0]; conv.CheckVolume(heights) != nil {
		return op.Type{}, fault.New(fault.ErrShape, "the weight has %d heights, and can have from 1 to %d", heights, backend.MaxVolume)
	}
	return op.Sparse(x.Support(), x.DType(), w.Channels()), op.ExpectPerChannel(in[2], "bias", w.Channels())
}

// kernelMap has a position for each height, and one entry in each row, so it is its own inverse.
func (h ByHeight) kernelMap(s *op.Scratch, on *op.Support, heights int) backend.Map {
	type key struct{ axis, heights int }
	return op.Try(s, func() (backend.Map, error) {
		return op.Derive(on, on, key{h.Axis, heights}, func() (backend.Map, error) {
			return op.AdmitMap(on, on, heights, func() (backend.Map, error) { return h.buildMap(on, heights) })
		})
	})
}

func (h ByHeight) buildMap(on *op.Support, heights int) (backend.Map, error) {
	n := backend.Numbering{Box: backend.Everywhere().Along(h.Axis, 0, heights), RowStep: heights}
	n.Steps[h.Axis] = 1
	err := on.Within(n.Box, func(row int, c backend.Cell) error {
		return fault.New(fault.ErrRange, "row %d has cell %v, but there are weights only for heights 0 to %d", row, c, heights-1)
	})
	if err := cmp.Or(err, op.CheckRows(on.Rows()*heights)); err != nil {
		return nil, err
	}
	table, err := on.RowsAt(n, on.Rows()*heights)
	if err != nil {
		return nil, err
	}
	defer table.Free()
	return table.Backend().LoadMap(op.Reshaped(table.Data(), on.Rows(), heights), on.Rows())
}

// Forward implements op.Kernel.
func (h ByHeight) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	s := op.NewScratch(ctx, out)
	defer s.Free()
	return conv.Through(s, out, in[0], in[1], in[2], h.kernelMap(s, out.Support(), in[1].Dims()[0]), 1)
}

// Backward implements op.Differentiable.
func (h ByHeight) Backward(p *op.Pullback) {
	x, w := p.In[0], p.In[1]
	heights := w.Dims()[0]
	p.GiveBias(2)
	p.Give(1, func() *op.Value {
		sortedX, sorted := p.InOrder(x, x.Support())
		sortedDy, _ := p.InOrder(p.Dy, x.Support())
		return conv.WeightGradient(p, w, sortedX.Data(), sortedDy, h.kernelMap(p.Scratch, sorted, heights), 1)
	})
	conv.GiveInput(p, w, p.Dy, func() backend.Map { return h.kernelMap(p.Scratch, x.Support(), heights) }, 1, false)
}

// Anchored implements op.Anchored.
func (ByHeight) Anchored() bool { return true }
