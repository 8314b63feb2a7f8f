package conv_test

import (
	"errors"
	"fmt"
	"log"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/conv"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

var halve = kmap.Cube(2).WithStride(2)

func randomWeight(d *tensor.Device, seed int, g kmap.Geometry, cin, cout int) *tensor.Tensor {
	return kit.Dense(d, kit.Seeded(seed).Floats(g.Volume()*cin*cout), g.Volume(), cin, cout)
}

func TestEveryBackendEqualsTheReference(t *testing.T) {
	channels := []int{1, 3, 4, 8, 13, 16, 24, 33, 40, 131, 270}
	tolerances := map[tensor.DType]float64{tensor.Float32: 1e-5, tensor.Float16: 2e-3, tensor.BFloat16: 2e-2}
	for seed := range 44 {
		r := kit.Seeded(seed)
		g, cin, cout := r.Geometry(), channels[r.IntN(9)], channels[seed%len(channels)]
		rows := min([]int{0, 1, 7, 90, 600}[seed%5], 40_000/(cin*cout))
		dtype := []tensor.DType{tensor.Float32, tensor.Float16, tensor.Float32, tensor.BFloat16}[seed%4]
		host, bias := r.Sparse(r.Cells(rows, 1+r.IntN(3)), cin), r.Floats(cout)
		run := func(d *tensor.Device) []kit.Sparse {
			weight := func(g kmap.Geometry, cin, cout int) *tensor.Tensor {
				return kit.Must(randomWeight(d, seed, g, cin, cout).Cast(dtype))
			}
			x, withBias := kit.Cast(host.On(d), dtype), conv.WithBias(kit.Must(kit.Dense(d, bias).Cast(dtype)))
			coarse := kit.Must(conv.Strided(x, weight(g, cin, cout), g, withBias))
			return []kit.Sparse{
				kit.Host(coarse, nil),
				kit.Host(conv.Transposed(coarse, weight(g, cout, cin), g, conv.Onto(x))),
				kit.Host(conv.Submanifold(x, weight(oddKernel(g), cin, cout), oddKernel(g))),
				kit.Host(conv.Strided(x, weight(kmap.Cube(1), cin, cout), kmap.Cube(1), withBias)),
			}
		}
		want := run(kit.Ref())
		t.Run(fmt.Sprintf("seed=%d,%v,%dx%dx%d", seed, dtype, rows, cin, cout), func(t *testing.T) {
			kit.OnFastDevices(t, func(t *testing.T, d *tensor.Device) {
				for i, got := range run(d) {
					kit.RequireSame(t, want[i], got, tolerances[dtype])
				}
			})
		})
	}
}

func TestATransposeRestoresTheCellsItCameFrom(t *testing.T) {
	r := kit.Seeded(1)
	host := r.Sparse(r.Cells(60, 2), 2)
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		y, w := host.On(d), randomWeight(d, 1, halve, 2, 2)
		for _, step := range []struct {
			layer  func(*lattice.Tensor, *tensor.Tensor, kmap.Geometry, ...conv.Option) (*lattice.Tensor, error)
			stride int
		}{{conv.Strided, 2}, {conv.Strided, 4}, {conv.Transposed, 2}, {conv.Transposed, 1}} {
			y = kit.Must(step.layer(y, w, halve))
			y = kit.Must(lattice.Add(y, kit.Must(conv.Submanifold(y, randomWeight(d, 2, kmap.Cube(3), 2, 2), kmap.Cube(3)))))
			require.Equal(t, [3]int{step.stride, step.stride, step.stride}, y.Stride())
		}
		assert.Equal(t, host.Cells, kit.Host(y, nil).Cells)
	})
}

func TestBadArguments(t *testing.T) {
	d, r := kit.CPU(), kit.Seeded(1)
	host := r.Sparse(r.Cells(9, 1), 4)
	x, cube := host.On(d), kmap.Cube(3)
	w27, w8 := randomWeight(d, 1, cube, 4, 4), randomWeight(d, 1, halve, 4, 4)
	coarse, dilated := kit.Must(conv.Strided(x, w8, halve)), halve.WithDilation(2)
	for _, c := range []struct {
		err, want error
		says      string
	}{
		{kit.Err(conv.Submanifold(x, randomWeight(d, 1, cube, 5, 4), cube)), tensor.ErrShape, "the input has 4 channels, but the weight (27,5,4) takes 5"},
		{kit.Err(conv.Submanifold(x, w8, cube)), tensor.ErrShape, "must be (27,?,?), not (8,4,4)"},
		{kit.Err(conv.Submanifold(x, randomWeight(d, 1, cube, 4, 0), cube)), tensor.ErrShape, "no channels"},
		{kit.Err(conv.Submanifold(x, w27, cube, conv.WithBias(kit.Dense(d, r.Floats(3))))), tensor.ErrShape, "bias must be (4)"},
		{kit.Err(conv.Submanifold(x, kit.Must(w27.Cast(tensor.Float16)), cube)), tensor.ErrDType, "the weight is float16"},
		{kit.Err(conv.Submanifold(x, kit.Must(w27.To(kit.Ref())), cube)), tensor.ErrDevice, "cpu and ref"},
		{kit.Err(conv.Submanifold(x, w8, kmap.Cube(2))), tensor.ErrArgument, "even kernel"},
		{kit.Err(conv.Submanifold(x, w27, cube.WithStride(2))), tensor.ErrArgument, "use a strided"},
		{kit.Err(conv.Submanifold(x, w27, cube, conv.Onto(x))), tensor.ErrArgument, "use a strided"},
		{kit.Err(conv.Submanifold(x, w27, cube.WithPadding(2))), tensor.ErrArgument, "always centred"},
		{kit.Err(conv.Submanifold(nil, w27, cube)), tensor.ErrArgument, "input is nil"},
		{kit.Err(conv.Submanifold(x, nil, cube)), tensor.ErrArgument, "weight is nil"},
		{kit.Err(conv.Strided(x, w27, kmap.Geometry{})), tensor.ErrArgument, "kernel size [0 0 0]"},
		{kit.Err(conv.Strided(x, w8, halve, conv.Onto(x))), tensor.ErrArgument, "target's [1 1 1]"},
		{kit.Err(conv.Strided(x, w8, halve, conv.Onto(nil))), tensor.ErrArgument, "nil"},
		{kit.Err(conv.Strided(host.On(d, lattice.WithStride(1<<30, 1, 1)), w8, halve)), tensor.ErrArgument, "tensor stride"},
		{kit.Err(conv.Submanifold(x, w27, cube, conv.WithGroups(3))), tensor.ErrShape, "do not divide into 3 groups"},
		{kit.Err(conv.Submanifold(x, w27, cube, conv.WithGroups(2))), tensor.ErrShape, "takes 8"},
		{kit.Err(conv.Submanifold(x, w27, cube, conv.Normalized(0))), tensor.ErrArgument, "eps is 0"},
		{kit.Err(conv.Generative(x, w8, halve)), tensor.ErrArgument, "not a multiple"},
		{kit.Err(conv.Upsample(coarse, [3]int{2, 0, 2})), tensor.ErrArgument, "at least 1"},
		{kit.Err(conv.MaxPool(x, halve, conv.WithGroups(2))), tensor.ErrArgument, "a pool has no"},
		{kit.Err(conv.MaxPool(x, kmap.Geometry{})), tensor.ErrArgument, "kernel size"},
		{kit.Err(conv.Transposed(kit.Must(conv.MaxPool(x, halve)), w8, halve)), tensor.ErrArgument, "conv.Generative"},
		{kit.Err(conv.GlobalSumPool(r.Sparse([]kit.Cell{{2}}, 1).On(d, lattice.WithBatches(2)))), tensor.ErrRange, "must be from 0 to 1"},
		{kit.Err(conv.Transposed(x, w8, halve)), tensor.ErrArgument, "conv.Onto"},
		{kit.Err(conv.Transposed(coarse, w27, cube.WithStride(2))), tensor.ErrArgument, "with kernel 2 stride 2"},
		{kit.Err(conv.Transposed(kit.Must(conv.Strided(x, w8, dilated)), w8, dilated)), tensor.ErrArgument, "undilated"},
	} {
		require.ErrorIs(t, c.err, c.want, c.says)
		require.ErrorContains(t, c.err, c.says)
	}
}

func Example() {
	d, err := tensor.Open("cpu")
	if err != nil {
		log.Fatal(err)
	}
	cells, errCells := tensor.New(d, []int32{0, 0, 0, 0, 0, 0, 0, 1, 0, 7, 7, 7}, 3, 4)
	features, errFeatures := tensor.New(d, []float32{1, 10, 100}, 3, 1)
	ones, errOnes := tensor.New(d, slices.Repeat([]float32{1}, 27), 27, 1, 1)
	x, err := lattice.New(cells, features)
	if err := errors.Join(errCells, errFeatures, errOnes, err); err != nil {
		log.Fatal(err)
	}
	y, err := conv.Submanifold(x, ones, kmap.Cube(3))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tensor.Values[float32](y.Features()))
	// Output: [11 11 100] <nil>
}

func TestSmallGroupsEqualTheReference(t *testing.T) {
	for seed, c := range []struct{ groups, in, out int }{{3, 2, 2}, {5, 4, 4}, {70, 4, 4}, {8, 2, 2}, {5, 3, 3}, {4, 2, 4}, {9, 1, 1}} {
		r, cube := kit.Seeded(seed), kmap.Cube(3)
		dtype, tolerance := []tensor.DType{tensor.Float32, tensor.BFloat16}[seed%2], []float64{1e-5, 2e-2}[seed%2]
		host := r.Sparse(r.Cells(40, 1), c.groups*c.in)
		run := func(d *tensor.Device) kit.Sparse {
			w := kit.Must(randomWeight(d, seed, cube, c.in, c.groups*c.out).Cast(dtype))
			return kit.Host(conv.Submanifold(kit.Cast(host.On(d), dtype), w, cube, conv.WithGroups(c.groups)))
		}
		want := run(kit.Ref())
		kit.OnFastDevices(t, func(t *testing.T, d *tensor.Device) { kit.RequireSame(t, want, run(d), tolerance) })
	}
}
