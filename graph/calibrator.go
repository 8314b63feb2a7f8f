package graph

import (
	"context"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/conv"
	"github.com/golattice/go-lattice/internal/plan"
	"github.com/golattice/go-lattice/tensor"
)

// Calibrator finds the range of a graph's features on typical inputs, for [WithInt8].
// It is not safe for concurrent use.
type Calibrator struct {
	plan   *plan.Plan
	ranges []extent // for each node
}

// extent has the least and the greatest value of each channel. Both include 0.
type extent struct{ lo, hi []float32 }

// NewCalibrator compiles g in float32.
func NewCalibrator(g *Graph) (*Calibrator, error) {
	compiled, err := g.Compile(WithPrecision(tensor.Float32), func(c *config) { c.everyLayer = true })
	if err != nil {
		return nil, err
	}
	return &Calibrator{compiled.inner(), make([]extent, len(compiled.inner().Graph().Nodes))}, nil
}

// Observe runs the graph, and widens the ranges to hold what it computes.
func (c *Calibrator) Observe(ctx context.Context, inputs ...Value) error {
	return c.plan.Watch(ctx, unwrap(inputs), func(step plan.Step) error {
		if err := step.Run(); err != nil {
			return err
		}
		return c.ranges[step.ID].include(step.Result())
	})
}

func (e *extent) include(v *op.Value) error {
	t, m := v.Type(), v.Data()
	if t.DType != backend.Float32 || len(t.Shape) != 2 || m.Bytes() == 0 {
		return nil
	}
	if e.lo == nil {
		e.lo, e.hi = make([]float32, m.Cols), make([]float32, m.Cols)
	}
	b, height := t.Device.Backend(), min(1+(1<<18)/m.Cols, m.Rows)
	strip, err := backend.NewMatrix(b, m.DType, height, m.Cols) // m may be columns of a wider matrix
	defer strip.Free()
	values := make([]float32, height*m.Cols)
	for first := 0; first < m.Rows && err == nil; first += height {
		part := strip.Slice(0, min(height, m.Rows-first))
		if err = b.Pointwise(part, m.Slice(first, part.Rows), backend.Epilogue{}); err == nil {
			err = b.Download(hostmem.As[byte](values[:part.Rows*m.Cols]), part)
		}
		for row := range slices.Chunk(values[:part.Rows*m.Cols], m.Cols) {
			for c, v := range row {
				if !(v >= e.lo[c] && v <= e.hi[c]) {
					e.lo[c], e.hi[c] = min(e.lo[c], v), max(e.hi[c], v)
				}
			}
		}
	}
	return err
}

// rawChannels is the most channels of a first layer that stays in float32. What a sensor measures
// needs more than 8 bits, and so narrow a layer costs little.
const rawChannels = 16

// Calibration returns codings for all that has been observed.
func (c *Calibrator) Calibration() (*Calibration, error) {
	g, result := c.plan.Graph(), &Calibration{Layers: []Layer{}}
	learned := make([]bool, len(g.Nodes)) // whether a node comes after a convolution
	for id, n := range g.Nodes {
		o, isConv := n.Op.(conv.Conv)
		after := func(v *op.Value) bool { from, ok := ir.ID(v); return ok && learned[from] }
		if learned[id] = isConv || slices.ContainsFunc(n.In, after); !isConv {
			continue
		}
		result.Layers = append(result.Layers, make([]Layer, max(o.Layer+1-len(result.Layers), 0))...)
		x, layer := n.In[conv.Input], &result.Layers[o.Layer]
		if !o.FitsIntegers(n.In) || !after(x) && x.Type().Channels() <= rawChannels {
			continue
		}
		if layer.Input, layer.Residual = c.coding(x), c.coding(n.In[conv.Residual]); layer.Input == nil {
			return nil, n.Blame(fault.New(ErrCalibration, "no rows have reached this layer: calibrate on a typical input"))
		}
	}
	if result.Check() != nil {
		return nil, fault.New(ErrCalibration, "the network's features are not all finite on these inputs")
	}
	return result, nil
}

// coding returns nil for a value that has not been seen.
func (c *Calibrator) coding(v *op.Value) *Coding {
	id, ok := ir.ID(v)
	if !ok || c.ranges[id].lo == nil {
		return nil
	}
	coding := &Coding{}
	c.appendCoding(coding, id)
	if slices.Max(coding.Zeros) == 0 {
		coding.Zeros = nil
	}
	return coding
}

func (c *Calibrator) appendCoding(to *Coding, id int) {
	if n := c.plan.Graph().Nodes[id]; joinsColumns(n) { // its parts keep their codes
		for _, part := range n.In {
			id, _ := ir.ID(part)
			c.appendCoding(to, id)
		}
		return
	}
	// A channel's range grows halfway, geometrically, to that of the whole tensor. That leaves a
	// quiet channel room for other inputs, and keeps the weights that it meets of one size.
	const leastShare = 1.0 / 64
	e := c.ranges[id]
	lo, hi := float64(slices.Min(e.lo)), float64(slices.Max(e.hi))
	for i := range e.lo {
		below := math.Sqrt(lo * min(float64(e.lo[i]), lo*leastShare))
		above := math.Sqrt(hi * max(float64(e.hi[i]), hi*leastShare))
		scale := max((below+above)/math.MaxUint8, 2*leastScale)
		to.Scales, to.Zeros = append(to.Scales, float32(scale)), append(to.Zeros, int(math.Round(below/scale)))
	}
}
