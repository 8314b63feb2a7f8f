package latticetest_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/bev"
	"github.com/golattice/go-lattice/conv"
	"github.com/golattice/go-lattice/feature"
	"github.com/golattice/go-lattice/graph"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/latticetest"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/precision"
	"github.com/golattice/go-lattice/tensor"
)

var (
	inputRange = [3]int{6, 2, 3}
	tolerances = map[tensor.DType]float64{tensor.Float64: 1e-12, tensor.Float32: 1e-5, tensor.Float16: 3e-3, tensor.BFloat16: 3e-2}
	home       = kit.Ref()
)

func upload(s kit.Sparse, strideX int) sparse {
	return s.On(home, lattice.WithStride(strideX, 2, 2), lattice.WithRange(inputRange[0], inputRange[1], inputRange[2]), lattice.WithBatches(2))
}

func pointsAt(xyz []float32, batches []int32) func(*tensor.Device) (_, _ *tensor.Tensor) {
	return func(d *tensor.Device) (_, _ *tensor.Tensor) {
		return kit.Dense(d, xyz, len(batches), 3), kit.Dense(d, batches)
	}
}

// worked is the example that testdata/operators.json has the results for. Every weight
// is 1, 2, 3 and so on.
func worked() (sparse, operands) {
	x := kit.Sparse{
		Cells:    []kit.Cell{{0, 1, 0, 0}, {0, 0, 0, 0}, {0, 4, 0, 0}, {1, 0, 1, 2}, {0, 0, 0, 1}},
		Channels: 2, Features: []float32{1, -2, 2.5, 1.5, -0.5, -3, 0.25, 4, -1, 0.75},
	}
	other := kit.Sparse{Cells: []kit.Cell{{1, 0, 0, 0}, {0, 4, 0, 0}, {0, -1, 0, 0}, {0, 1, 0, 0}}, Channels: 2, Features: []float32{5, 6, -7, 8, 9, 1, 3, -4}}
	finer := kit.Sparse{Cells: []kit.Cell{{0, 9, 0, 0}, {0, 1, 0, 0}, {0, 5, 0, 0}, {0, 2, 0, 0}}, Channels: 1, Features: make([]float32, 4)}
	input := upload(x, 2)
	return input, operands{
		neighbours: neighboursOf(input),
		c:          2, other: upload(other, 2), finer: upload(finer, 1),
		points: pointsAt([]float32{1.5, 0, 0.125, 2.5, 0.25, 0, 0.5, 0.75, 1, 8.5, 0, 0}, []int32{0, 0, 1, 0}),
		weight: func(shape ...int) *tensor.Tensor {
			ramp := make([]float32, product(shape))
			for i := range ramp {
				ramp[i] = float32(i + 1)
			}
			return kit.Dense(home, ramp, shape...)
		},
	}
}

func neighboursOf(x sparse) *tensor.Tensor {
	coords := kit.Must(x.Coords())
	return kit.Must(kmap.Query(kit.Must(kmap.HashOffsets(coords, alongX(3, 1, 1, 1).Offsets())), kit.Must(kmap.Hash(coords))))
}

func product(shape []int) int {
	n := 1
	for _, side := range shape {
		n *= side
	}
	return n
}

func random(rows, channels int) (sparse, operands) {
	r := kit.Seeded(rows)
	xyz, batches := r.Floats(3*rows), make([]int32, rows)
	for i := range batches {
		batches[i], xyz[3*i] = r.Int32N(2), 5*xyz[3*i]
	}
	like := func(strideX int) sparse { return upload(r.Sparse(r.Cells(rows, 2), channels), strideX) }
	input := like(2)
	return input, operands{
		neighbours: neighboursOf(input),
		c:          channels, other: like(2), finer: like(1), points: pointsAt(xyz, batches),
		weight: func(shape ...int) *tensor.Tensor { return kit.Dense(home, r.Floats(product(shape)), shape...) },
	}
}

func prepare(module any, opts ...latticetest.Option) *latticetest.Subject {
	if head, ok := module.(nn.Head); ok {
		return latticetest.Prepare(head, opts...)
	}
	return latticetest.Prepare(module.(nn.Module), opts...)
}

// The expected values come from the operators' definitions, written out in NumPy, and from
// PyTorch's dense layers. None comes from this library.
func TestEveryOperatorGivesTheWorkedValues(t *testing.T) {
	t.Parallel()
	var want map[string]latticetest.Output
	require.NoError(t, json.Unmarshal(kit.Must(os.ReadFile(kit.Testdata("operators.json"))), &want))
	x, o := worked()
	all, devices := cases(o), latticetest.WithDevices(kit.Devices(t))
	require.Equal(t, slices.Sorted(maps.Keys(all)), slices.Sorted(maps.Keys(want)))
	for name, module := range all {
		for dtype, tolerance := range tolerances {
			t.Run(fmt.Sprint(name, ",", dtype), func(t *testing.T) {
				results, err := prepare(module, devices, latticetest.WithPrecision(dtype)).All(x)
				require.NoError(t, err)
				results["want"] = want[name]
				results.AssertClose(t, max(tolerance, 1e-7)) // voxelizing is in float32
			})
		}
	}
}

func TestEveryOperatorEqualsTheReference(t *testing.T) {
	t.Parallel()
	const every, notInterpreted = ".*", "ref|core|cpu.*|cuda(-.*)?"
	for _, size := range []struct {
		rows, channels int
		dtypes         []tensor.DType
		devices        string
	}{
		{0, 2, []tensor.DType{tensor.Float32}, every},
		{40, 36, slices.Collect(maps.Keys(tolerances)), every},
		{600, 4, []tensor.DType{tensor.Float32}, notInterpreted + "|cudasim-sm80"},  // two blocks to a sum
		{1100, 134, []tensor.DType{tensor.Float32, tensor.Float16}, notInterpreted}, // several tiles, and blocks of channels
	} {
		if size.rows > 40 && testing.Short() {
			continue
		}
		x, o := random(size.rows, size.channels)
		devices := latticetest.WithDevices(kit.Devices(t))
		for name, module := range cases(o) {
			for _, dtype := range size.dtypes {
				t.Run(fmt.Sprintf("%dx%d,%s,%v", size.rows, size.channels, name, dtype), func(t *testing.T) {
					results, err := prepare(module, devices, latticetest.WithPrecision(dtype)).Matching(size.devices, x)
					if name == "global max" && size.rows == 0 {
						require.ErrorContains(t, err, "batch 0 is empty")
						return
					}
					require.NoError(t, err)
					results.AssertClose(t, tolerances[dtype])
				})
			}
		}
	}
}

// Each operator is traced twice: behind a convolution that it may be fused into, and on an input that lies
// in a cat. A sparse result goes into a cat too, so it is written to columns of a wider buffer.
func TestEveryOperatorGivesTheSameInAGraph(t *testing.T) {
	t.Parallel()
	x, o := random(20, 18)
	first, second := &nn.Linear{Weight: o.weight(18, 18)}, &nn.Linear{Weight: o.weight(36, 18)}
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		x, linear := kit.Must(x.To(d)), kit.Must(precision.Convert([]*nn.Linear{first, second}, 0, precision.OnDevice(d)))
		in := graph.Input{Device: d, Channels: 18, Stride: x.Stride()}
		for name, module := range cases(o) {
			switch module.(type) {
			case untraced, lookUp: // which read the cells
				require.ErrorIs(t, traceError(module, in), graph.ErrTrace, name)
				continue
			}
			t.Run(name, func(t *testing.T) {
				switch layer := kit.Must(precision.Convert(module, 0, precision.OnDevice(d))).(type) {
				case nn.Module:
					forward := func(x sparse) (sparse, error) {
						y := inThreePlaces(x, linear, layer.Forward)
						return lattice.Cat(kit.Must(lattice.Reindex(y[2], y[1], 0)), y[0], y[1])
					}
					plan := kit.Must(kit.Must(graph.Trace(forward, in)).Compile())
					kit.RequireSame(t, kit.Host(forward(x)), kit.Host(plan.Run(t.Context(), x)), 1e-5)
				default:
					forward := func(x sparse) ([]array, error) { return inThreePlaces(x, linear, layer.(nn.Head).Forward), nil }
					got := kit.Must(kit.Must(kit.Must(graph.Trace(forward, in)).Compile()).RunAll(t.Context(), x))
					require.Len(t, got, 3)
					for i, want := range kit.Must(forward(x)) {
						require.Equal(t, want.Shape(), got[i].(array).Shape())
						kit.RequireClose(t, kit.Must(tensor.Values[float32](want)), kit.Must(tensor.Values[float32](got[i].(array))), 1e-5)
					}
				}
			})
		}
	})
}

// inThreePlaces applies a layer behind a convolution, to a part of a cat, and after that cat.
func inThreePlaces[Out any](x sparse, linear []*nn.Linear, layer func(sparse) (Out, error)) []Out {
	fused := kit.Must(layer(kit.Must(linear[0].Forward(x))))
	inCat := kit.Must(linear[0].Forward(x))
	wide := kit.Must(lattice.Cat(x, inCat))
	return []Out{fused, kit.Must(layer(inCat)), kit.Must(layer(kit.Must(linear[1].Forward(wide))))}
}

func traceError(module any, in graph.Input) (err error) {
	defer func() {
		if failure := recover(); failure != nil { // kit.Must in a case
			err, _ = failure.(error)
		}
	}()
	return kit.Err(graph.Trace(module, in))
}

func TestSumsAcrossRowsDoNotDependOnTheirOrderOrOnThreads(t *testing.T) {
	r := kit.Seeded(1)
	host := r.Sparse(r.Cells(700, 2), 4)
	for i := range host.Features { // magnitudes so far apart that even float64 rounds
		host.Features[i] *= float32(math.Exp2(float64(i % 5 * 12)))
	}
	sums := func(d *tensor.Device, dtype tensor.DType) string {
		x := kit.Cast(kit.Must(lattice.Prune(host.On(d), r.Perm(700))), dtype)
		y := kit.Must(lattice.Reindex(kit.Must(feature.GroupNorm(x, 2, nil, nil, 1e-5)), host.On(d), 0))
		var all [][]float64
		for _, result := range []*tensor.Tensor{y.Features(), kit.Must(conv.GlobalSumPool(x)), kit.Must(bev.Reduce(x, bev.Z)).Features()} {
			all = append(all, kit.Must(tensor.Values[float64](result)))
		}
		return fmt.Sprint(all)
	}
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float64} {
			first, second := sums(d, dtype), sums(d, dtype)
			assert.Equal(t, first, second)
		}
	})
	assert.Equal(t, sums(kit.Threads(1), tensor.Float32), sums(kit.Threads(7), tensor.Float32))
}

func TestNaNComesThroughEveryOperatorAsInTheReference(t *testing.T) {
	t.Parallel()
	_, o := worked()
	x := upload(kit.Sparse{
		Cells:    []kit.Cell{{0, 1, 0, 0}, {0, 0, 0, 0}, {0, 4, 0, 0}, {1, 0, 1, 2}},
		Channels: 2, Features: []float32{float32(math.NaN()), 1, 2, 3, 4, 5, 6, 7},
	}, 2)
	o.neighbours = neighboursOf(x)
	devices := latticetest.WithDevices(kit.Devices(t))
	for name, module := range cases(o) {
		t.Run(name, func(t *testing.T) { kit.Must(prepare(module, devices).All(x)).AssertClose(t, 1e-5) })
	}
}
