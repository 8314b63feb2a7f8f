package ir_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/conv"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/nn"
)

func TestTheVerifierFindsEachPlantedFault(t *testing.T) {
	d := kit.CPU()
	for says, plant := range map[string]func(g, first *ir.Graph){
		"two graphs are named":           func(g, first *ir.Graph) { g.Nodes[2].Callee.Name = first.Name },
		"used before it is computed":     func(g, _ *ir.Graph) { g.Nodes[1].In[0] = g.Nodes[2].Out },
		"belongs to another graph":       func(g, first *ir.Graph) { first.Outputs[0] = g.Nodes[1].Out },
		"takes 1 inputs, not 2":          func(g, _ *ir.Graph) { g.Nodes[1].In = append(g.Nodes[1].In, g.Nodes[0].Out) },
		"a node for each output":         func(_, first *ir.Graph) { first.Outputs = append(first.Outputs, first.Outputs[0]) },
		"(?,2) where it must be sparse":  func(g, _ *ir.Graph) { g.Nodes[2].In[0] = g.Nodes[0].Out },
		"where it must be sparse float1": func(g, _ *ir.Graph) { g.Nodes[2].Callee.Nodes[1].Op = op.Cast{To: backend.Float16} },
		"wrong shape":                    func(_, first *ir.Graph) { first.Nodes[1].In[conv.Weight] = first.Nodes[1].In[conv.Bias] },
		"another node's":                 func(g, _ *ir.Graph) { g.Nodes[2].Out = g.Nodes[1].Out },
		"an input follows":               func(g, _ *ir.Graph) { g.Nodes[2].Callee = nil },
		"needs an input and an output":   func(g, _ *ir.Graph) { g.Outputs = nil },
	} {
		traced := kit.Must(graph.Trace(nn.Sequential{nn.NewBuilder(d, 1).Linear(2, 3), nn.ReLU{}}, graph.Input{Device: d, Channels: 2}))
		g := (*ir.Handle)(traced).Graph()
		require.NoError(t, g.Verify())
		plant(g, g.Nodes[1].Callee)
		assert.ErrorContains(t, g.Verify(), says)
	}
}
