package dense_test

import (
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/artifact/checkpoint"
	"github.com/golattice/go-lattice/bev"
	"github.com/golattice/go-lattice/dense"
	"github.com/golattice/go-lattice/feature"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/tensorfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train"
)

type array = *tensor.Tensor

// neck is a detector's 2D network in small: a residual block, a level down and up, a cat and a head.
type neck struct {
	Block, Down nn.ImageSequential
	Head        *nn.Conv2D
}

var relu = nn.ImageFunc(feature.ReLU[array])

func newNeck(b *nn.Builder) *neck {
	same := dense.Square(3).WithPadding(1)
	return &neck{
		Block: nn.ImageSequential{b.Conv2D(8, 8, same), b.BatchNorm2D(8), relu, b.Conv2D(8, 8, same), b.BatchNorm2D(8)},
		Down: nn.ImageSequential{
			b.Conv2D(8, 6, same.WithStride(2)), b.BatchNorm2D(6), relu, b.TransposedConv2D(6, 4, same.WithStride(2)), b.BatchNorm2D(4), relu,
		},
		Head: &nn.Conv2D{Window: dense.Square(1), Weight: b.Uniform(1, 1, 12, 3), Bias: b.Uniform(1, 3)},
	}
}

func (n *neck) Forward(x array) (array, error) {
	fine := kit.Must(relu(kit.Must(feature.Add(kit.Must(n.Block.Forward(x)), x))))
	both := kit.Must(dense.Cat(1, fine, kit.Must(n.Down.Forward(fine))))
	return feature.Sigmoid(kit.Must(n.Head.Forward(both)))
}

// layers has a twin of each layer that PyTorch ran for testdata/dense.safetensors.
func layers(d *tensor.Device) map[string]nn.ImageLayer {
	b := nn.NewBuilder(d, 1)
	convolution := func(w dense.Window, out, groups int) *nn.Conv2D {
		return &nn.Conv2D{Window: w, Weight: b.Filled(0, w.Size[0]*w.Size[1], 8/groups, out), Bias: b.Filled(0, out), Groups: groups}
	}
	overlapping := dense.Square(3).WithStride(2).WithPadding(1)
	return map[string]nn.ImageLayer{
		"conv":       convolution(dense.Square(3).WithPadding(1), 5, 1),
		"strided":    b.Conv2D(8, 3, dense.Window{Size: [2]int{3, 2}, Stride: [2]int{2, 3}, Padding: [2]int{1, 2}}),
		"dilated":    convolution(dense.Window{Size: [2]int{3, 3}, Dilation: [2]int{2, 3}}.WithPadding(2), 2, 1),
		"grouped":    convolution(dense.Window{Size: [2]int{1, 3}}, 6, 2),
		"depthwise":  convolution(dense.Square(3).WithStride(2), 8, 8),
		"pointwise":  convolution(dense.Square(1).WithStride(2), 3, 1),
		"transposed": &nn.TransposedConv2D{Window: dense.Square(2).WithStride(2), Weight: b.Filled(0, 4, 8, 2), Bias: b.Filled(0, 2)},
		"transposed_grouped": &nn.TransposedConv2D{
			Window: dense.Window{Size: [2]int{3, 2}, Stride: [2]int{2, 1}, Padding: [2]int{1, 0}, Dilation: [2]int{1, 2}},
			Weight: b.Filled(0, 6, 4, 4), Bias: b.Filled(0, 4), Groups: 2, OutputPadding: [2]int{1, 1},
		},
		"max": nn.ImageFunc(func(x array) (array, error) {
			return dense.MaxPool(x, dense.Window{Size: [2]int{3, 2}, Stride: [2]int{2, 1}, Dilation: [2]int{1, 2}}.WithPadding(1))
		}),
		"mean":        nn.ImageFunc(func(x array) (array, error) { return dense.MeanPool(x, overlapping, true) }),
		"mean_inside": nn.ImageFunc(func(x array) (array, error) { return dense.MeanPool(x, overlapping, false) }),
		"global_max":  nn.ImageFunc(dense.GlobalMaxPool),
		"upsample":    nn.ImageFunc(func(x array) (array, error) { return dense.Upsample(kit.Must(dense.Slice(x, 1, 0, 2)), 2, 3) }),
		"norm":        &nn.BatchNorm2D{Mean: b.Filled(0, 8), Variance: b.Filled(0, 8), Weight: b.Filled(0, 8), Bias: b.Filled(0, 8), Eps: 1e-3},
		"anchors": nn.ImageFunc(func(x array) (array, error) {
			return dense.Slice(kit.Must(dense.Reshape(kit.Must(dense.Permute(x, 0, 2, 3, 1)), 0, -1, 4)), 1, 5, -7)
		}),
		"top": nn.ImageFunc(func(x array) (array, error) {
			values, _, err := dense.TopK(kit.Must(dense.Reshape(x, 0, -1)), 6)
			return values, err
		}),
		"excite": nn.ImageFunc(func(x array) (array, error) {
			gates := kit.Must(feature.Sigmoid(kit.Must(dense.GlobalMeanPool(x))))
			return feature.Mul(x, kit.Must(dense.Reshape(gates, 0, 0, 1, 1)))
		}),
		"neck": newNeck(b),
	}
}

var storedPath = kit.Testdata("dense.safetensors")

func stored(t *testing.T) *tensorfile.File {
	f := kit.Must(tensorfile.Open(storedPath))
	t.Cleanup(func() { f.Close() })
	return f
}

func floats(f *tensorfile.File, name string) ([]float32, []int) {
	t, _ := f.Lookup(name)
	return kit.Must(t.Floats()), t.Shape
}

func input(f *tensorfile.File, d *tensor.Device) (array, graph.Input) {
	values, shape := floats(f, "x")
	return kit.Dense(d, values, shape...), graph.Input{Device: d, Channels: shape[1], Size: [3]int{shape[2], shape[3]}}
}

// waves is a loss whose gradient is sin(3i + 1).
type waves struct{}

func (waves) Evaluate(outputs []graph.Value) (float64, []array, error) {
	y := outputs[0].(array)
	values := kit.Must(tensor.Values[float32](y))
	for i := range values {
		values[i] = float32(math.Sin(float64(3*i + 1)))
	}
	return 0, []array{kit.Dense(y.Device(), values, y.Shape()...)}, nil
}

func TestValuesAndGradientsArePyTorchs(t *testing.T) {
	t.Parallel()
	f := stored(t)
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		x, in := input(f, d)
		compared := []string{"x", "top.indices"}
		requireStored := func(t *testing.T, name string, got array) {
			want, shape := floats(f, name)
			require.Equal(t, shape, got.Shape())
			kit.RequireClose(t, want, kit.Must(tensor.Values[float32](got)), 1e-5)
		}
		for name, layer := range layers(d) {
			t.Run(name, func(t *testing.T) {
				if _, weightless := layer.(nn.ImageFunc); !weightless {
					require.NoError(t, checkpoint.Load(layer, storedPath, checkpoint.Spconv, checkpoint.WithPrefix(name+".state")))
				}
				g := kit.Must(graph.Trace(layer, in))
				requireStored(t, name+".y", kit.Must(layer.Forward(x)))
				requireStored(t, name+".y", kit.Must(kit.Must(g.Compile()).RunAll(t.Context(), x))[0].(array))
				compared = append(compared, name+".y")
				if _, ok := f.Lookup(name + ".dx"); ok {
					requireStored(t, name+".dx", kit.Must(train.Differentiate(t.Context(), g, waves{}, x)).Inputs[0])
					compared = append(compared, name+".dx")
				}
			})
		}
		_, indices, err := dense.TopK(kit.Must(dense.Reshape(x, 2, -1)), 6)
		require.NoError(t, err)
		want, _ := f.Lookup("top.indices")
		assert.Equal(t, kit.Must(want.Bytes()), hostmem.As[byte](kit.Must(tensor.Values[int64](indices))))

		var all []string
		for _, entry := range f.Tensors {
			if !strings.Contains(entry.Name, ".state.") {
				all = append(all, entry.Name)
			}
		}
		assert.ElementsMatch(t, all, compared)
	})
}

// tracedNeck loads PyTorch's weights into the graph, not into the module.
func tracedNeck(f *tensorfile.File, d *tensor.Device, opts ...checkpoint.Option) (*graph.Graph, array) {
	x, in := input(f, d)
	g := kit.Must(graph.Trace(newNeck(nn.NewBuilder(d, 1)), in))
	return kit.Must(checkpoint.LoadGraph(g, storedPath, checkpoint.Spconv, append(opts, checkpoint.WithPrefix("neck.state"))...)), x
}

func run(t *testing.T, g *graph.Graph, x array, opts ...graph.Option) []float32 {
	return kit.Must(tensor.Values[float32](kit.Must(kit.Must(g.Compile(opts...)).RunAll(t.Context(), x))[0].(array)))
}

func TestImagesAreFusedAndStayPixelsBetweenLayers(t *testing.T) {
	t.Parallel()
	g, x := tracedNeck(stored(t), kit.CPU())
	var operators []string
	for _, step := range kit.Must(kit.Must(g.Compile()).Profile(t.Context(), x)) {
		operators = append(operators, regexp.MustCompile(`, kernel [^,]*`).ReplaceAllString(step.Operator, ""))
	}
	assert.Equal(t, []string{
		"to pixels", "image strided conv, relu", "to pixels", "image strided conv, relu", // the second with the input as its residual
		"image strided conv, relu", "image transposed conv, relu", "cat", "image strided conv, sigmoid", "to image",
	}, operators)
}

func TestImagesRunInEveryPrecision(t *testing.T) {
	t.Parallel()
	f := stored(t)
	g, x := tracedNeck(f, kit.CPU())
	want, _ := floats(f, "neck.y")
	kit.RequireClose(t, want, run(t, g, x, graph.WithPrecision(tensor.Float16)), 1e-2)
	calibrator := kit.Must(graph.NewCalibrator(g))
	require.NoError(t, calibrator.Observe(t.Context(), x))
	inInt8 := graph.WithInt8(kit.Must(calibrator.Calibration()))
	assert.Equal(t, 4, strings.Count(kit.Must(g.Compile(inInt8)).String(), "int8 image"))
	var gap float64
	for i, v := range run(t, g, x, inInt8) {
		gap += math.Abs(float64(v-want[i])) / float64(len(want))
	}
	assert.Less(t, gap, 0.02)
}

func TestReversedAxesTransposeTheKernelsOfImages(t *testing.T) {
	t.Parallel()
	f, d := stored(t), kit.CPU()
	x, _ := input(f, d)
	layer := nn.NewBuilder(d, 1).Conv2D(8, 3, dense.Window{Size: [2]int{2, 3}, Stride: [2]int{3, 2}, Padding: [2]int{2, 1}})
	require.NoError(t, checkpoint.Load(layer, storedPath, checkpoint.Spconv, checkpoint.WithPrefix("strided.state"), checkpoint.WithReversedAxes()))
	y := kit.Must(layer.Forward(kit.Must(dense.Permute(x, 0, 1, 3, 2))))
	want, _ := floats(f, "strided.y")
	kit.RequireClose(t, want, kit.Must(tensor.Values[float32](kit.Must(dense.Permute(y, 0, 1, 3, 2)))), 1e-5)
}

func TestATrainedImageNetworkIsSavedAndLoaded(t *testing.T) {
	t.Parallel()
	g, x := tracedNeck(stored(t), kit.CPU())
	loss := train.MeanSquaredError{Target: nn.NewBuilder(x.Device(), 1).Filled(0.25, 2, 3, 9, 7)}
	trainer := kit.Must(train.New(g, train.Config{}))
	first, last := kit.Must(trainer.Step(t.Context(), loss, x)), 0.0
	for range 30 {
		last = kit.Must(trainer.Step(t.Context(), loss, x))
	}
	assert.Less(t, last, first)

	trained, dir := kit.Must(trainer.Graph()), t.TempDir()
	kit.Must((&artifact.Artifact{Graph: trained}).Save(dir))
	assert.NotEqual(t, run(t, g, x), run(t, trained, x))
	assert.Equal(t, run(t, trained, x), run(t, kit.Must(artifact.Load(x.Device(), dir)).Graph, x))
}

func TestOneGraphTakesAnyNumberOfImages(t *testing.T) {
	t.Parallel()
	g, x := tracedNeck(stored(t), kit.CPU())
	both := run(t, g, x)
	assert.Equal(t, both[len(both)/2:], run(t, g, kit.Must(dense.Slice(x, 0, 1, 2))))
	assert.Empty(t, run(t, g, kit.Must(dense.Slice(x, 0, 0, 0))))
}

func TestMistakesAreNamed(t *testing.T) {
	t.Parallel()
	b := nn.NewBuilder(kit.CPU(), 1)
	x, w, three := b.Filled(1, 1, 2, 4, 5), b.Filled(1, 9, 2, 2), dense.Square(3)
	_, _, errTop := dense.TopK(x, 6)
	for says, err := range map[string]error{
		"image must be (?,?,?,?)":   kit.Err(dense.Conv(w, w, three)),
		"weight must be (4,?,?)":    kit.Err(dense.Conv(x, w, dense.Square(2))),
		"takes 4":                   kit.Err(dense.Conv(x, w, three, dense.WithGroups(2))),
		"too small":                 kit.Err(dense.Conv(x, w, three.WithDilation(2))),
		"kernel size":               kit.Err(dense.Conv(x, w, dense.Window{})),
		"output padding":            kit.Err(dense.Transposed(x, w, three, dense.WithOutputPadding(1, 0))),
		"weight is nil":             kit.Err(dense.Conv(x, nil, three)),
		"at most half":              kit.Err(dense.MaxPool(x, three.WithPadding(2))),
		"at most 16777216 pixels":   kit.Err(dense.Conv(x, w, three.WithPadding(5000))),
		"mean must be (2)":          kit.Err(dense.BatchNorm(x, b.Filled(0, 5), b.Filled(1, 5), nil, nil, 0)),
		"do not make that shape":    kit.Err(dense.Reshape(x, 3, -1)),
		"to [-1 -1]: wrong shape":   kit.Err(dense.Reshape(x, -1, -1)),
		"from 1 to 6":               kit.Err(dense.Reshape(x, 1, 1, 1, 1, 1, 1, -1)),
		"each axis of (1,2,4,5)":    kit.Err(dense.Permute(x, 0, 1, 1, 2)),
		"has no axis 4":             kit.Err(dense.Slice(x, 4, 0, 1)),
		"differ on another axis":    kit.Err(dense.Cat(0, x, b.Filled(1, 1, 2, 4, 4))),
		"first tensor is nil":       kit.Err(dense.Cat(0, nil)),
		"(1,2,4,5) and (2) do not":  kit.Err(feature.Add(x, b.Filled(1, 2))),
		"from 1 to the last dimens": errTop,
	} {
		assert.ErrorContains(t, err, says)
	}
}

func TestStackedHeightsGoStraightToPixels(t *testing.T) {
	t.Parallel()
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		view, r := bev.View{Size: [3]int{3, 4, 2}, Offset: [3]int{-1, 0, 1}}, kit.Seeded(1)
		x := r.Sparse([]kit.Cell{{1, 1, 3, 2}, {0, -1, 0, 1}, {0, 0, 2, 3}, {0, -1, 0, 2}, {1, 0, 2, 1}}, 3).On(d)
		layer := nn.NewBuilder(d, 1).Conv2D(6, 2, dense.Square(2))
		// A reshape in between keeps the image.
		traced := func(between ...int) *graph.Graph {
			return kit.Must(graph.Trace(func(x *lattice.Tensor) (array, error) {
				image := kit.Must(bev.CompressHeight(x, view))
				if between != nil {
					image = kit.Must(dense.Reshape(image, between...))
				}
				return layer.Forward(image)
			}, graph.Input{Device: d, Channels: 3}))
		}
		results := func(g *graph.Graph) [2][]float32 {
			y := kit.Must(kit.Must(g.Compile()).RunAll(t.Context(), x))[0].(array)
			dx := kit.Must(train.Differentiate(t.Context(), g, waves{}, x)).Inputs[0]
			return [2][]float32{kit.Must(tensor.Values[float32](y)), kit.Must(tensor.Values[float32](dx))}
		}
		assert.Equal(t, results(traced(0, 6, 3, 4)), results(traced()))
		assert.NotContains(t, kit.Must(traced().Compile()).String(), "image of size")
		assert.Contains(t, kit.Must(traced(0, 6, 3, 4).Compile()).String(), "image of size")
	})
}
