package cuda_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/bev"
	"github.com/golattice/go-lattice/conv"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/cpu"
	"github.com/golattice/go-lattice/internal/backend/cuda"
	"github.com/golattice/go-lattice/internal/op"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

// followChain foresees a chain of layers, compares each one's cells with the CPU's, and returns the waits of each.
func followChain(t *testing.T, cells []kit.Cell, chain []backend.Reach) (waits []int64) {
	d, host := kit.Card(t, backend.Config{}), cpu.New(backend.Config{})
	card, onHost := (*op.Device)(d).Backend().Core().(*cuda.Backend), kit.Wrap(host)
	var forecast []backend.Derivation
	for i, reach := range chain {
		forecast = append(forecast, backend.Derivation{CellRule: reach.Rule(), From: []int{i}})
	}
	got, want := kit.Must(card.Index(data(kit.Coords(d, cells)))), kit.Must(host.Index(data(kit.Coords(onHost, cells))))
	require.NoError(t, card.Foresee(got, forecast))
	for _, reach := range chain {
		before := card.Calls().Waits
		got, want = kit.Must(card.Outputs(got, reach)), kit.Must(host.Outputs(want, reach))
		waits = append(waits, card.Calls().Waits-before)
		require.Equal(t, kit.Must(op.DownloadMatrix[int32]((*op.Device)(onHost).Backend(), want.Coords())),
			kit.Must(op.DownloadMatrix[int32]((*op.Device)(d).Backend(), got.Coords())))
	}
	return waits
}

func TestForeseenLevelsAreThoseOfTheCPU(t *testing.T) {
	t.Parallel()
	r := kit.Seeded(2)
	for round := range 12 {
		var chain []backend.Reach
		for level := range 3 {
			reach := backend.Unclipped(backend.Point())
			reach.Transposed = level == 2 && round%2 == 1
			for axis := range 3 {
				reach.Size[axis], reach.Stride[axis] = 1+r.IntN(3), 2+r.IntN(2)
				reach.Padding[axis], reach.Dilation[axis] = r.IntN(2), 1+r.IntN(2)
			}
			if r.IntN(3) == 0 {
				reach.Lo[0], reach.Hi[1] = -1, 1
			}
			chain = append(chain, reach)
		}
		assert.Equal(t, []int64{0, 0, 0}, followChain(t, r.Cells(40, 3), chain))
		if round%4 == 0 { // too far apart to be numbered
			far := []kit.Cell{{-2e9, 2e9, -2e9, 2e9}, {int32(-round * 1e8), -2e9, 2e9, -2e9}}
			followChain(t, append(r.Cells(40, 3), far...), chain)
		}
	}
}

func TestLevelsThatOutgrowAForecastAreMadeOneByOne(t *testing.T) {
	t.Parallel()
	spread := backend.Unclipped(backend.Point())
	spread.Size, spread.Stride, spread.Transposed = [3]int{4, 4, 2}, [3]int{4, 4, 2}, true
	cells := []kit.Cell{{0, 0, 0, 0}, {0, 1, 0, 0}, {1, 0, -1, 0}, {1, 0, 0, 2}, {1, 1, 1, 1}}
	waits := followChain(t, cells, []backend.Reach{spread, spread})
	assert.Zero(t, waits[0])
	assert.Positive(t, waits[1], "its 5,120 cells do not fit")
}

// fromAbove has each kind of cells that can be foreseen.
type fromAbove struct{}

func (fromAbove) Forward(x *lattice.Tensor) (*lattice.Tensor, error) {
	x = kit.Must(nn.Crop{Lo: [3]int{-2, -9, -9}, Hi: [3]int{9, 2, 9}}.Forward(x))
	coarse := kit.Must(conv.MaxPool(x, kmap.Cube(3).WithStride(2).WithPadding(1)))
	spread := kit.Must(conv.TransposedPool(coarse, kmap.Cube(1).WithStride(2)))
	return bev.Reduce(kit.Must(lattice.Add(spread, x)), bev.Z)
}

func TestAPlanWaitsOnceForAllOfItsCells(t *testing.T) {
	t.Parallel()
	card, r := kit.Card(t, backend.Config{}), kit.Seeded(4)
	input := r.Sparse(r.Cells(50, 2), 1)
	plan := kit.Must(kit.Must(graph.Trace(fromAbove{}, graph.Input{Device: card, Channels: 1})).Compile())
	var calls *tensor.Calls
	var y *lattice.Tensor
	for round, x := range []*lattice.Tensor{input.On(card), input.On(card), input.On(card)} {
		calls = kit.Must(card.CountCalls(func() (err error) {
			y, err = plan.Run(t.Context(), x)
			return err
		}))
		if round < 2 { // the pool of memory is filling
			y.Free()
			x.FreeCells()
		}
	}
	assert.Equal(t, int64(1), calls.Waits)
	kit.RequireSame(t, kit.Host(fromAbove{}.Forward(input.On(kit.CPU()))), kit.Host(y, nil), 1e-6)
}
