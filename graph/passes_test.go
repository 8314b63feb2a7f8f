package graph

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/feature"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/pointwise"
	"github.com/golattice/go-lattice/internal/plan"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/nn"
)

func operators(g *ir.Graph) string {
	var names []string
	for _, n := range g.Nodes[1:] {
		if n.Callee != nil {
			names = append(names, "call")
		} else {
			names = append(names, n.Op.String())
		}
	}
	return strings.Join(names, "; ")
}

func TestEachPassAlone(t *testing.T) {
	type sparse = *lattice.Tensor
	d, r := kit.CPU(), kit.Seeded(1)
	b, x := nn.NewBuilder(d, 1), r.Sparse(r.Cells(20, 1), 2).On(d)
	scale, shift, weight := b.Uniform(1, 2), b.Uniform(1, 2), b.Uniform(1, 2, 2)
	linear := func(x sparse) sparse { return kit.Must(feature.Linear(x, weight, shift)) }
	relu := func(x sparse) sparse { return kit.Must(feature.ReLU(x)) }
	affine := func(x sparse) sparse {
		return sparse(kit.Must(op.Apply(pointwise.Affine{}, (*op.Value)(x), (*op.Value)(scale), (*op.Value)(shift))))
	}
	for _, c := range []struct {
		pass          pass
		f             func(sparse) sparse
		before, after string
	}{
		{ir.Inline, func(x sparse) sparse { return kit.Must(nn.Sequential{nn.Tanh{}, nn.Sequential{nn.Exp{}}}.Forward(x)) }, "call", "tanh; exp"},
		{ir.RemoveDead, func(x sparse) sparse { relu(linear(x)); return affine(x) }, "linear; relu; affine", "affine"},
		{ir.KeepSparse, func(x sparse) sparse { return kit.Must(x.WithFeatures(kit.Must(feature.Tanh(x.Features())))) }, "tanh; with features", "tanh"},
		{replacing(lowerNorm), func(x sparse) sparse { return kit.Must(feature.BatchNorm(x, shift, b.Filled(2, 2), scale, shift, 0.5)) }, "batch norm", "affine"},
		{replacing(fuse), func(x sparse) sparse { return affine(linear(x)) }, "linear; affine", "linear; linear"},
		{replacing(fuse), func(x sparse) sparse { return kit.Must(lattice.Add(x, linear(x))) }, "linear; add", "linear; linear"},
		{replacing(fuse), func(x sparse) sparse { return relu(linear(x)) }, "linear; relu", "linear; linear, relu"},
		{replacing(fuse), func(x sparse) sparse { y := linear(x); return kit.Must(lattice.Mul(y, relu(y))) }, "linear; relu; mul", "linear; relu; mul"},
		{computeIn(backend.Float64, false), linear, "linear", "cast to float64; linear; cast to float32"},
		{copySharedOutputs, func(x sparse) sparse { return x }, "", "cast to float32"},
	} {
		g := kit.Must(Trace(func(x sparse) (sparse, error) { return c.f(x), nil }, Input{Device: d, Channels: 2})).inner()
		after := kit.Must(c.pass(g))
		assert.Equal(t, []string{c.before, c.after}, []string{operators(g), operators(after)})
		require.NoError(t, after.Verify())
		kit.RequireSame(t, kit.Host(c.f(x), nil), kit.Host((*Plan)(plan.New(after)).Run(t.Context(), x)), 1e-6)
	}
}
