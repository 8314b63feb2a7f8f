package bev_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/bev"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/sim"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

func TestPruningAndViewsBringBackOnlyCounts(t *testing.T) {
	t.Parallel()
	const rows, side, countBytes = 600, 10, 100
	r, view := kit.Seeded(1), bev.View{Size: [3]int{side, side, side - 2}}
	var cells []kit.Cell
	for _, i := range r.Perm(2 * side * side * side)[:rows] {
		cells = append(cells, kit.Cell{int32(i / 1000), int32(i / 100 % side), int32(i / side % side), int32(i % side)})
	}
	given, mask, keep := r.Sparse(cells, 2), r.Floats(rows), make([]bool, rows)
	for i := range keep {
		if keep[i] = r.IntN(2) == 0; !keep[i] {
			mask[i] = 0
		}
	}
	weights, pixels := r.Floats(side*2*3), r.Floats(2*8*side*side)
	type sparse = *lattice.Tensor
	image := func(x sparse) *tensor.Tensor { return kit.Dense(x.Device(), pixels, 2, 8, side, side) }
	weight := func(x sparse) *tensor.Tensor { return kit.Dense(x.Device(), weights, side, 2, 3) }
	card := kit.Wrap(kit.Sim(t, sim.Config{}, backend.Config{}))
	for name, apply := range map[string]func(x sparse) (any, error){
		"Prune":          func(x sparse) (any, error) { return lattice.Prune(x, []int{5, 3, 400}) },
		"PruneMask":      func(x sparse) (any, error) { return lattice.PruneMask(x, keep) },
		"Where":          func(x sparse) (any, error) { return lattice.Where(x, kit.Dense(x.Device(), mask, rows)) },
		"Crop":           func(x sparse) (any, error) { return lattice.Crop(x, [3]int{1, -5, 2}, [3]int{7, 8, 20}) },
		"Reduce":         func(x sparse) (any, error) { return bev.Reduce(x, bev.Y) },
		"Convolve":       func(x sparse) (any, error) { return bev.Convolve(x, weight(x), nil, bev.Z, 3) },
		"ConvolveDense":  func(x sparse) (any, error) { return bev.ConvolveDense(x, weight(x), nil, view) },
		"CompressHeight": func(x sparse) (any, error) { return bev.CompressHeight(x, view) },
		"ExpandHeight":   func(x sparse) (any, error) { return bev.ExpandHeight(image(x), x, view) },
		"Image":          func(x sparse) (any, error) { return bev.Image(x, view) },
		"Sample":         func(x sparse) (any, error) { return bev.Sample(image(x), x, view) },
	} {
		x, want := given.On(card), kit.Must(apply(given.On(kit.CPU())))
		var got any
		calls := kit.Must(card.CountCalls(func() (err error) {
			got, err = apply(x)
			return err
		}))
		assert.Less(t, calls.BytesDown, int64(countBytes), name)
		if y, ok := got.(sparse); ok {
			kit.RequireSame(t, kit.Host(want.(sparse), nil), kit.Host(y, nil), 1e-5)
		} else {
			kit.RequireClose(t, kit.Must(tensor.Values[float32](want.(*tensor.Tensor))), kit.Must(tensor.Values[float32](got.(*tensor.Tensor))), 1e-5)
		}
	}
}

// lowered is two strided layers, and an image of what they make.
type lowered struct {
	Down nn.Sequential
	view bev.View
}

func (l *lowered) Forward(x *lattice.Tensor) (*tensor.Tensor, error) {
	y, err := l.Down.Forward(x)
	if err != nil {
		return nil, err
	}
	return bev.Image(y, l.view)
}

// A card knows only a box around such cells, which may reach beyond the view though they do not.
func TestAViewRefusesExactlyTheCoarseCellsOutsideIt(t *testing.T) {
	t.Parallel()
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		b, halve := nn.NewBuilder(d, 1), kmap.Cube(1).WithStride(2)
		net := &lowered{nn.Sequential{b.StridedConv(1, 1, halve), b.StridedConv(1, 1, halve)}, bev.View{Size: [3]int{3, 3, 1}}}
		plan := kit.Must(kit.Must(graph.Trace(net, graph.Input{Device: d, Channels: 1})).Compile())
		for far, fits := range map[int32]bool{8: true, 12: false, 13: true, -4: false, -5: true} {
			x := kit.Seeded(1).Sparse([]kit.Cell{{0, 0, 0, 0}, {0, far, 4, 0}}, 1).On(d)
			if _, err := plan.RunAll(t.Context(), x); fits {
				require.NoError(t, err, far)
			} else {
				require.ErrorContains(t, err, "falls outside", far)
			}
		}
	})
}
