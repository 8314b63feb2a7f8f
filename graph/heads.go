package graph

import (
	"context"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/conv"
	"github.com/golattice/go-lattice/internal/op/dense"
)

// A head is a 1×1 layer that makes a few channels of a wide image. Its time goes to reading that image, and
// a detector has several on one.

// headKind is what heads must share to run as one layer.
type headKind struct {
	conv        conv.Conv
	input       int
	scale, bias backend.DType // 0 if absent
}

func headKindOf(n ir.Node) (kind headKind, ok bool) {
	c, ok := n.Op.(conv.Conv)
	if !ok || !c.HasShortcuts() || c.Geometry != backend.Point() || n.In[conv.Residual] != nil {
		return kind, false
	}
	x, w, scale, bias := n.In[conv.Input], n.In[conv.Weight], n.In[conv.Scale], n.In[conv.Bias]
	if 4*w.Channels() > x.Channels() || w.Quantized() != nil || !ir.Constant(scale, bias) {
		return kind, false
	}
	kind.conv = conv.Conv{Relation: c.Relation, Groups: 1, Activation: c.Activation}
	if scale != nil {
		kind.scale = scale.DType()
	}
	if bias != nil {
		kind.bias = bias.DType()
	}
	kind.input, ok = ir.ID(x)
	return kind, ok
}

// joinHeads runs the heads on an image as one layer, in the place of the first. Each becomes a slice of that.
func joinHeads(g *ir.Graph) (*ir.Graph, error) {
	heads := map[headKind][]ir.Node{}
	firstChannel, channels := map[int]int{}, map[headKind]int{}
	for id, n := range g.Nodes {
		if kind, ok := headKindOf(n); ok {
			heads[kind] = append(heads[kind], n)
			firstChannel[id] = channels[kind]
			channels[kind] += n.Out.Channels()
		}
	}
	joined := map[headKind]*op.Value{}
	return ir.Rewrite{Node: func(s *ir.Site) (_ *op.Value, err error) {
		kind, ok := headKindOf(s.Old)
		if !ok || len(heads[kind]) < 2 {
			return s.Keep()
		}
		if joined[kind] == nil {
			if joined[kind], err = applyHeads(kind.conv, s.In, heads[kind]); err != nil {
				return nil, err
			}
		}
		first := firstChannel[s.ID]
		return op.Apply(dense.Slice{Axis: -1, Start: first, End: first + s.Old.Out.Channels()}, joined[kind])
	}}.Apply(g)
}

// applyHeads applies c with the constants of all the heads side by side. in is the operands of the first.
func applyHeads(c conv.Conv, in []*op.Value, heads []ir.Node) (*op.Value, error) {
	in = slices.Clone(in)
	steps := op.NewScratch(context.Background(), in[conv.Weight])
	for _, i := range []int{conv.Weight, conv.Scale, conv.Bias} {
		for _, head := range heads[1:] {
			if in[i] != nil {
				in[i] = steps.Apply(dense.Cat{Axis: -1}, in[i], head.In[i])
			}
		}
	}
	if steps.Err != nil {
		return nil, steps.Err
	}
	return op.Apply(c.WithShortcuts(in), in...)
}
