package ir

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/conv"
)

// PackWeights stores weights in the model format's 8 bits. It pads each row to a group of 32
// input channels, so narrower weights would gain little.
func PackWeights(g *Graph) (_ *Graph, err error) {
	const leastChannels = 24
	packed := map[*op.Value]*op.Value{}
	lowered, err := Lower(g)
	if err != nil {
		return nil, err
	}
	lowered.EachOperator(func(n Node) {
		c, ok := n.Op.(conv.Conv)
		if !ok || err != nil || !c.FitsIntegers(n.In) || n.In[conv.Input].Type().Channels() < leastChannels {
			return
		}
		if w := n.In[conv.Weight]; w.Quantized() == nil && packed[w] == nil {
			packed[w], err = op.Quantize(w, op.Scheme{Kind: op.PackedInt8, ScaleType: backend.Float32})
		}
	})
	if err != nil {
		return nil, err
	}
	return WithConstants(g, packed)
}
