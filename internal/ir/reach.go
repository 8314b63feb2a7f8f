package ir

import (
	"fmt"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/op"
)

// TotalStride returns the least step, in cells of the first input, that every level divides.
func (g *Graph) TotalStride() (total [3]int) {
	input := g.Nodes[0].Out.Type().Support.Layout().Stride
	total = input
	g.EachOperator(func(n Node) {
		for axis, s := range n.Out.Type().Support.Layout().Stride {
			total[axis] = min(lcm(total[axis], max(s, 1)), math.MaxInt32)
		}
	})
	return [3]int{total[0] / input[0], total[1] / input[1], total[2] / input[2]}
}

func lcm(a, b int) int {
	gcd := a
	for rest := b; rest != 0; {
		gcd, rest = rest, gcd%rest
	}
	return a / gcd * b
}

// Halo returns how many cells of the input, on either side of a block that is aligned to the total
// stride, decide the outputs in that block. g has no calls, one input, and only sparse outputs.
func (g *Graph) Halo(axis int) (int64, error) { return g.HaloOf(0, axis, Cut{}) }

// Cut leaves out the nodes after In up to Out, which has the same cells. In is then one more output, and Out is given.
type Cut struct{ In, Out int }

// HaloOf is [Graph.Halo] for what is needed of any node, and leaves out a cut unless it is zero.
func (g *Graph) HaloOf(node, axis int, cut Cut) (int64, error) {
	strideOf := func(v *op.Value) int64 { return int64(v.Type().Support.Layout().Stride[axis]) }
	needed, makers := map[int]op.Span{}, map[*op.Support]int{}
	need := func(v *op.Value, s op.Span) {
		if id, ok := ID(v); ok {
			if old, ok := needed[id]; ok {
				s = s.Hull(old)
			}
			needed[id] = s
		}
	}
	for id, n := range slices.Backward(g.Nodes) {
		makers[n.Out.Type().Support] = id
	}
	extent := int64(g.TotalStride()[axis]) * strideOf(g.Nodes[0].Out)
	outputs := g.Outputs
	if cut != (Cut{}) {
		outputs = append(slices.Clip(outputs), g.Nodes[cut.In].Out)
	}
	for _, out := range outputs {
		need(out, op.Span{Hi: extent/strideOf(out) - 1})
	}
	for id, n := range slices.Backward(g.Nodes) {
		result, alive := needed[id]
		if !alive || n.isInput() {
			continue
		}
		if id == cut.Out {
			// Only its cells matter, and those come from the cells of the finer levels alone.
			for maker := cut.In; maker > 0; maker = makers[g.Nodes[maker].In[0].Support()] {
				var err error
				if result, err = op.Reach(g.Nodes[maker].Op, g.Nodes[maker].In, axis, result); err != nil {
					return 0, err
				}
			}
			need(g.Nodes[0].Out, result)
			continue
		}
		first, err := op.Reach(n.Op, n.In, axis, result)
		if err != nil {
			return 0, n.Blame(fmt.Errorf("%v: %w", n.Op, err))
		}
		need(n.In[0], first)
		for _, v := range n.In[1:] {
			need(v, result)
		}
		// A transposed convolution goes back to cells that none of its operands has.
		if s := n.Out.Type().Support; s != nil && makers[s] != id {
			need(g.Nodes[makers[s]].Out, result)
		}
	}
	stride := strideOf(g.Nodes[node].Out)
	block := op.Span{Hi: extent/stride - 1}
	span := needed[node].Hull(block)
	return max(-span.Lo, span.Hi-block.Hi) * stride / strideOf(g.Nodes[0].Out), nil
}
