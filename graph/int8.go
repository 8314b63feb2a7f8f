package graph

import (
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
	"github.com/golattice/go-lattice/internal/op/conv"
)

// numberLayers gives each convolution its place in a calibration. It runs before fusion, which
// reorders them, so that a stored calibration does not depend on the passes.
func numberLayers(g *ir.Graph) (*ir.Graph, error) {
	next := 0
	return ir.Rewrite{Node: func(s *ir.Site) (*op.Value, error) {
		if o, ok := s.Op.(conv.Conv); ok {
			o.Layer = next
			s.Op = o
			next++
		}
		return s.Keep()
	}}.Apply(g)
}

// joinsColumns reports whether n only puts two values side by side.
func joinsColumns(n ir.Node) bool {
	_, ok := n.Op.(cells.Cat)
	return ok && n.In[0].Type().Support == n.In[1].Type().Support && !ir.Constant(n.In[0]) && !ir.Constant(n.In[1])
}

// integerPlan says which nodes work on codes, and how the result of each is wanted.
type integerPlan struct {
	integer, asFloat []bool
	codings          []*conv.Coding // nil where no user takes codes
}

// planIntegers goes backwards, so that a value is made as codes if all of its users take them.
func planIntegers(g *ir.Graph, c *Calibration) (integerPlan, error) {
	p := integerPlan{make([]bool, len(g.Nodes)), make([]bool, len(g.Nodes)), make([]*conv.Coding, len(g.Nodes))}
	asFloat := func(values ...*op.Value) {
		for _, v := range values {
			if id, ok := ir.ID(v); ok {
				p.asFloat[id] = true
			}
		}
	}
	asCodes := func(v *op.Value, coding *conv.Coding) {
		if id, ok := ir.ID(v); ok {
			p.codings[id] = coding
		}
	}
	asFloat(g.Outputs...)
	layers := 0
	for id, n := range slices.Backward(g.Nodes) {
		o, isConv := n.Op.(conv.Conv)
		var layer Layer
		if isConv {
			if layers++; o.Layer < len(c.Layers) && !o.FasterInFloats() {
				layer = c.Layers[o.Layer]
			}
		}
		switch whole := p.codings[id]; {
		case layer.Input != nil && o.FitsIntegers(n.In) && (n.In[conv.Residual] == nil || layer.Residual != nil):
			x, residual := n.In[conv.Input], n.In[conv.Residual]
			if len(layer.Input.Scales) != x.Type().Channels() || residual != nil && len(layer.Residual.Scales) != residual.Type().Channels() {
				return p, fault.New(ErrCalibration, "its layer %d has other channels than the network's: calibrate again", o.Layer)
			}
			p.integer[id] = true
			asCodes(x, layer.Input.inner())
			asCodes(residual, layer.Residual.inner())
			asFloat(n.In[conv.Target])
		case joinsColumns(n) && whole != nil && !p.asFloat[id]:
			left := n.In[0].Type().Channels()
			p.integer[id] = true
			asCodes(n.In[0], &conv.Coding{Scales: whole.Scales[:left], Zeros: whole.Zeros[:left]})
			asCodes(n.In[1], &conv.Coding{Scales: whole.Scales[left:], Zeros: whole.Zeros[left:]})
		default:
			asFloat(n.In...)
		}
	}
	if layers != len(c.Layers) {
		return p, fault.New(ErrCalibration, "it has %d layers, and the network has %d: calibrate again", len(c.Layers), layers)
	}
	return p, nil
}

// computeInIntegers turns the calibrated convolutions of a fused float32 graph into integer ones.
func computeInIntegers(c *Calibration) pass {
	return func(g *ir.Graph) (*ir.Graph, error) {
		p, err := planIntegers(g, c)
		if err != nil {
			return nil, err
		}
		encoded := map[*op.Value]*op.Value{}
		// toCodes encodes operand i unless it is codes already, and returns its coding.
		toCodes := func(s *ir.Site, i int) *conv.Coding {
			id, ok := ir.ID(s.Old.In[i])
			if !ok || err != nil {
				return nil
			}
			if v := s.In[i]; v.Type().DType != backend.Uint8 {
				if encoded[v] == nil {
					encoded[v], err = conv.Encode(v, p.codings[id])
				}
				s.In[i] = encoded[v]
			}
			return p.codings[id]
		}
		return ir.Rewrite{Node: func(s *ir.Site) (*op.Value, error) {
			if !p.integer[s.ID] {
				return s.Keep()
			}
			o, isConv := s.Op.(conv.Conv)
			first, second := toCodes(s, 0), toCodes(s, len(s.In)-1) // the input and the residual, or both sides
			switch {
			case err != nil:
				return nil, err
			case !isConv:
				p.codings[s.ID] = &conv.Coding{Scales: slices.Concat(first.Scales, second.Scales), Zeros: slices.Concat(first.Zeros, second.Zeros)}
				return s.Keep()
			case p.asFloat[s.ID]:
				return o.ApplyToCodes(s.In, first, second, nil)
			}
			return o.ApplyToCodes(s.In, first, second, p.codings[s.ID])
		}}.Apply(g)
	}
}
