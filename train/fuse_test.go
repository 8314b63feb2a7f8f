package train_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/feature"
	"github.com/golattice/go-lattice/graph"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train"
)

// normed has a norm before each thing that can be fused into it, and before some that cannot.
type normed struct {
	Convs []nn.Module
	Norms []nn.Module
	apart bool // puts an operator that changes nothing after each norm, so that nothing is fused
}

func newNormed(d *tensor.Device, channels int, apart bool) *normed {
	b, m := nn.NewBuilder(d, 1), &normed{apart: apart}
	for range 6 {
		m.Convs = append(m.Convs, b.SubmanifoldConv(channels, channels, kmap.Geometry{Size: [3]int{1, 1, 3}}))
		norm := b.BatchNorm(channels)
		norm.Weight, norm.Bias = b.Uniform(1, channels), b.Uniform(1, channels)
		m.Norms = append(m.Norms, norm)
	}
	return m
}

func (m *normed) Forward(x *lattice.Tensor) (*lattice.Tensor, error) {
	then := func(layer nn.Module, x *lattice.Tensor) *lattice.Tensor { return kit.Must(layer.Forward(x)) }
	layer := func(i int, x *lattice.Tensor) *lattice.Tensor {
		y := then(m.Norms[i], then(m.Convs[i], x))
		if m.apart {
			return kit.Must(feature.AddScalar(y, 0))
		}
		return y
	}
	a := then(nn.ReLU{}, layer(0, x))
	b := then(nn.LeakyReLU{Slope: 0.25}, kit.Must(lattice.Add(a, layer(1, a))))
	c := then(nn.ReLU{}, kit.Must(lattice.Add(layer(2, b), layer(3, b))))
	shared := layer(4, c)
	d := then(nn.LeakyReLU{Slope: -0.5}, kit.Must(lattice.Add(layer(5, shared), x)))
	return lattice.Add(d, then(nn.ReLU{}, shared))
}

func TestFusingChangesNoGradient(t *testing.T) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		const channels = 5
		r := kit.Seeded(1)
		rows := kit.Scaled(d, 700, 12)
		cells := r.Cells(rows, 1)
		slices.SortFunc(cells, func(a, b kit.Cell) int { return slices.Compare(a[:], b[:]) })
		sorted := r.Sparse(cells, channels).On(d)
		got := gradients(t, newNormed(d, channels, false), sorted, sorted)
		for name, want := range gradients(t, newNormed(d, channels, true), sorted, sorted) {
			kit.RequireClose(t, want, got[name], 1e-5)
		}
		// Rows that are out of order take the separate kernels.
		shuffled := kit.Must(lattice.Prune(sorted, r.Perm(rows)))
		require.Equal(t, got, gradients(t, newNormed(d, channels, false), shuffled, sorted))
	})
}

func TestFusingChangesNoStep(t *testing.T) {
	const channels = 3
	d, r := kit.CPU(), kit.Seeded(1)
	x := r.Sparse(r.Cells(40, 1), channels).On(d)
	loss := train.CrossEntropy{Labels: slices.Repeat([]int32{0, 1, 2, 1}, 10)}
	losses := func(apart bool) (all []float64) {
		g := kit.Must(graph.Trace(newNormed(d, channels, apart), graph.Input{Device: d, Channels: channels}))
		trainer := kit.Must(train.New(g, train.Config{Optimizer: train.SGD{}, Settled: func(step int) bool { return step >= 2 }}))
		for range 5 {
			all = append(all, kit.Must(trainer.Step(t.Context(), loss, x)))
		}
		return all
	}
	kit.RequireWithin(t, losses(true), losses(false), 1e-5)
}
