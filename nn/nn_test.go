package nn_test

import (
	"errors"
	"fmt"
	"log"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/precision"
	"github.com/golattice/go-lattice/tensor"
)

func TestFeatureLayersAgainstValuesWorkedByHand(t *testing.T) {
	host := kit.Sparse{Cells: []kit.Cell{{0, 3, 0, 0}, {0, 0, 0, 0}}, Channels: 2, Features: []float32{3, -2, -1, 10}}
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		vector := func(v ...float32) *tensor.Tensor { return kit.Dense(d, v) }
		swap := &nn.Linear{Weight: kit.Dense(d, []float32{0, 1, 1, 0}, 2, 2)}
		for name, c := range map[string]struct {
			module nn.Module
			want   []float32
		}{
			"relu":        {nn.ReLU{}, []float32{3, 0, 0, 10}},
			"linear":      {&nn.Linear{Weight: kit.Dense(d, []float32{1, 2, 3, 4}, 2, 2), Bias: vector(10, 20)}, []float32{7, 18, 39, 58}},
			"norm":        {&nn.BatchNorm{Mean: vector(1, 2), Variance: vector(3, 15), Weight: vector(5, 2), Bias: vector(0, 1), Eps: 1}, []float32{5, -1, -5, 5}},
			"default eps": {&nn.BatchNorm{Mean: vector(0, 0), Variance: vector(9e-5, 9e-5)}, []float32{300, -200, -100, 1000}},
			"sequential":  {nn.Sequential{nn.ReLU{}, swap, nn.Sequential{}}, []float32{0, 3, 10, 0}},
			"residual":    {&nn.Residual{Body: swap}, []float32{1, 1, 9, 9}},
			"shortcut":    {&nn.Residual{Body: swap, Shortcut: swap}, []float32{0, 6, 20, 0}},
		} {
			t.Run(name, func(t *testing.T) {
				kit.RequireSame(t, kit.Sparse{Cells: host.Cells, Channels: 2, Features: c.want}, kit.Host(c.module.Forward(host.On(d))), 1e-6)
				assert.Equal(t, []int{0, 2}, kit.Must(c.module.Forward(kit.Sparse{Channels: 2}.On(d))).Features().Shape())
			})
		}
	})
}

func TestAUNetPutsTheSkipAfterTheUpsampledChannels(t *testing.T) {
	d, halve := kit.Ref(), kmap.Cube(2).WithStride(2)
	ones := kit.Dense(d, slices.Repeat([]float32{1}, 8), 8, 1, 1)
	net := &nn.UNet{
		Stem:     nn.Sequential{},
		Encoders: []nn.Module{&nn.StridedConv{Geometry: halve, Weight: ones, Bias: kit.Dense(d, []float32{10})}},
		Decoders: []nn.Decoder{{Upsample: &nn.TransposedConv{Geometry: halve, Weight: ones, Bias: kit.Dense(d, []float32{100})}, Fuse: nn.Sequential{}}},
	}
	x := kit.Sparse{Cells: []kit.Cell{{0, 1, 0, 0}, {0, 0, 0, 0}}, Channels: 1, Features: []float32{1, 2}}
	assert.Equal(t, []float32{113, 1, 113, 2}, kit.Host(net.Forward(x.On(d))).Features)
}

// parameters counts as PyTorch does, which leaves out the running statistics.
func parameters(modules ...nn.Module) (n int) {
	size := func(w *tensor.Tensor) int {
		size := 1
		for _, side := range w.Shape() {
			size *= side
		}
		return size
	}
	for _, m := range modules {
		switch m := m.(type) {
		case *nn.UNet:
			n += parameters(m.Stem) + parameters(m.Encoders...)
			for _, decoder := range m.Decoders {
				n += parameters(decoder.Upsample, decoder.Fuse)
			}
		case nn.Sequential:
			n += parameters(m...)
		case *nn.Residual:
			n += parameters(m.Body, m.Shortcut)
		case *nn.BatchNorm:
			n += size(m.Weight) + size(m.Bias)
		case *nn.SubmanifoldConv:
			n += size(m.Weight)
		case *nn.StridedConv:
			n += size(m.Weight)
		case *nn.TransposedConv:
			n += size(m.Weight)
		}
	}
	return n
}

func TestResUNet42HasThePublishedSize(t *testing.T) {
	b := nn.NewBuilder(kit.CPU(), 1)
	net := b.ResUNet42(4, 1)
	require.NoError(t, b.Err())
	assert.Equal(t, 21_721_472, parameters(net))
}

func TestSparseResNet21DReturnsEveryStage(t *testing.T) {
	home := kit.Ref()
	b := nn.NewBuilder(home, 1)
	net := b.SparseResNet21D(4)
	require.NoError(t, b.Err())
	// Each stage has a first convolution, four more in its blocks, and a norm for each.
	assert.Equal(t, 27*(4*16+16*32+32*64+64*128)+4*27*(16*16+32*32+64*64+128*128)+5*2*(16+32+64+128)+3*128*128+2*128, parameters(net...))

	host := kit.Seeded(1).Sparse([]kit.Cell{{0, 7, 7, 7}, {0, 7, 7, 8}}, 4)
	want := kit.Must(net.Forward(host.On(home)))
	var stages []string
	for _, y := range want {
		stages = append(stages, fmt.Sprint(y.Channels(), y.Stride()))
	}
	assert.Equal(t, []string{"16 [1 1 1]", "32 [2 2 2]", "64 [4 4 4]", "128 [8 8 8]", "128 [8 16 8]"}, stages)
	kit.OnFastDevices(t, func(t *testing.T, d *tensor.Device) {
		if kit.Interpreted(d) && testing.Short() {
			t.Skip("slow on the interpreter")
		}
		got := kit.Must(kit.Must(precision.Convert(net, 0, precision.OnDevice(d))).Forward(host.On(d)))
		require.Len(t, got, len(want))
		for i, y := range got {
			kit.RequireSame(t, kit.Host(want[i], nil), kit.Host(y, nil), 1e-5)
		}
	})
}

func TestWeightsAreSeededAndBounded(t *testing.T) {
	weights := func(d *tensor.Device, seed uint64) [][]float32 {
		b := nn.NewBuilder(d, seed)
		return [][]float32{
			kit.Must(tensor.Values[float32](b.StridedConv(50, 200, kmap.Cube(2)).Weight)),
			kit.Must(tensor.Values[float32](b.TransposedConv(200, 50, kmap.Cube(2)).Weight)),
			kit.Must(tensor.Values[float32](b.Linear(400, 50).Weight)),
			kit.Must(tensor.Values[float32](b.GenerativeConv(200, 50, kmap.Cube(2)).Weight)),
			kit.Must(tensor.Values[float32](b.GroupedConv(100, 200, 2, kmap.Cube(2)).Weight)),
		}
	}
	got := weights(kit.CPU(), 1)
	assert.Equal(t, got, weights(kit.Ref(), 1))
	assert.NotEqual(t, got, weights(kit.CPU(), 2))
	for _, w := range got {
		assert.InDelta(t, 0.05, slices.Max(w), 1e-4)
		assert.InDelta(t, -0.05, slices.Min(w), 1e-4)
	}
}

func TestTheBuilderKeepsItsFirstError(t *testing.T) {
	for name, c := range map[string]struct {
		build func(*nn.Builder)
		want  error
	}{
		"no channels": {func(b *nn.Builder) { b.Residual(0, 4) }, tensor.ErrShape},
		"huge":        {func(b *nn.Builder) { b.Linear(1<<30, 1<<30) }, tensor.ErrShape},
		"geometry":    {func(b *nn.Builder) { b.StridedConv(1, 1, kmap.Cube(-1)) }, tensor.ErrArgument},
		"groups":      {func(b *nn.Builder) { b.GroupedConv(4, 6, 4, kmap.Cube(3)) }, tensor.ErrShape},
		"narrow":      {func(b *nn.Builder) { b.ResUNet42(4, 0.01) }, tensor.ErrArgument},
		"NaN":         {func(b *nn.Builder) { b.ResUNet42(4, math.NaN()) }, tensor.ErrArgument},
	} {
		b := nn.NewBuilder(kit.CPU(), 1)
		c.build(b)
		b.BatchNorm(1)
		require.ErrorIs(t, b.Err(), c.want, name)
	}
	b := nn.NewBuilder(nil, 1)
	b.Linear(1, 1)
	assert.ErrorIs(t, b.Err(), tensor.ErrDevice)
}

func TestErrorsSayWhichLayerFailed(t *testing.T) {
	d := kit.CPU()
	b, x := nn.NewBuilder(d, 1), kit.Seeded(1).Sparse([]kit.Cell{{}}, 2).On(d)
	negative := b.BatchNorm(2)
	negative.Variance = kit.Dense(d, []float32{1, -1})
	for says, m := range map[string]nn.Module{
		"layer 1: main: layer 0: submanifold conv, kernel 3: wrong shape: the input has 2 channels": nn.Sequential{nn.ReLU{}, b.Residual(3, 3)},
		"the mean must be (2), not (5)":         b.BatchNorm(5),
		"channel 1 has variance -1":             negative,
		"layer 0: invalid argument: the module": nn.Sequential{nil},
		"1 encoders has 0 decoders":             &nn.UNet{Encoders: []nn.Module{nn.ReLU{}}},
	} {
		assert.ErrorContains(t, kit.Err(m.Forward(x)), says)
	}
}

func Example() {
	d, err := tensor.Open("cpu")
	if err != nil {
		log.Fatal(err)
	}
	b := nn.NewBuilder(d, 1)
	net := nn.Sequential{
		b.SubmanifoldConv(1, 8, kmap.Cube(3)), b.BatchNorm(8), nn.ReLU{},
		b.StridedConv(8, 16, kmap.Cube(2).WithStride(2)),
		b.Residual(16, 32),
	}
	cells, errCells := tensor.New(d, []int32{0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 2}, 3, 4)
	features, errFeatures := tensor.New(d, []float32{1, 2, 3}, 3, 1)
	x, err := lattice.New(cells, features)
	if err := errors.Join(b.Err(), errCells, errFeatures, err); err != nil {
		log.Fatal(err)
	}
	fmt.Println(net.Forward(x))
	// Output: sparse float32(2,32), stride [2 2 2] <nil>
}
