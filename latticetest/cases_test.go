package latticetest_test

import (
	"maps"
	"math"
	"slices"

	"github.com/golattice/go-lattice/bev"
	"github.com/golattice/go-lattice/feature"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/latticetest"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

// operands is what a case is built from: the worked example, or a random one of any size.
type operands struct {
	c     int             // the channels of the input
	other *lattice.Tensor // like the input, but with some other cells
	finer *lattice.Tensor // cells at half the input's stride along x
	// neighbours is the map of the input's cells along x, as a query of hashes gives it.
	neighbours *tensor.Tensor
	weight     func(shape ...int) *tensor.Tensor
	points     func(*tensor.Device) (xyz, batch *tensor.Tensor)
}

type sparse = *lattice.Tensor

// pair is a module with a second sparse operand.
type pair struct {
	layer func(x, other sparse) (sparse, error)
	other sparse
}

func (p pair) Forward(x sparse) (sparse, error) { return p.layer(x, p.other) }

// onto is a layer with a target.
type onto struct {
	layer interface {
		Onto(x, target sparse) (sparse, error)
	}
	target sparse
}

func (o onto) Forward(x sparse) (sparse, error) { return o.layer.Onto(x, o.target) }

// inside crops before a head that takes no cell outside the range.
type inside struct{ head nn.Head }

var toRange = nn.Crop{Hi: inputRange}

func (i inside) Forward(x sparse) (*tensor.Tensor, error) {
	return i.head.Forward(kit.Must(toRange.Forward(x)))
}

// lookUp embeds the x of each cell.
type lookUp struct{ *nn.Embedding }

func (l lookUp) Forward(x sparse) (*tensor.Tensor, error) {
	indices := []int64{}
	for _, cell := range kit.CellsOf(kit.Must(x.Coords())) {
		indices = append(indices, int64(cell[1]&7))
	}
	return l.Embedding.Forward(kit.Dense(x.Device(), indices))
}

// untraced is a function of the cells themselves, which a graph cannot record.
type untraced func(sparse) (sparse, error)

func (f untraced) Forward(x sparse) (sparse, error) { return f(x) }

func alongX(size, stride, padding, dilation int) kmap.Geometry {
	return kmap.Geometry{Size: [3]int{size, 1, 1}, Stride: [3]int{stride, 1, 1}, Padding: [3]int{padding, 0, 0}, Dilation: [3]int{dilation, 1, 1}}
}

// cases holds every operator, as an nn.Module or an nn.Head. The input has stride 2.
func cases(o operands) map[string]any {
	c, w := o.c, o.weight
	three, halve, overlapping := alongX(3, 1, 0, 1), alongX(2, 2, 0, 1), alongX(3, 2, 1, 1)
	view := bev.View{Size: [3]int{inputRange[0] + 1, inputRange[1], 2}, Offset: [3]int{-1, 0, 1}}
	all := map[string]any{
		"submanifold":            &nn.SubmanifoldConv{Geometry: three, Weight: w(3, c, 3), Bias: w(3)},
		"submanifold dilated":    &nn.SubmanifoldConv{Geometry: alongX(3, 1, 0, 3), Weight: w(3, c, 1)},
		"submanifold normalized": &nn.SubmanifoldConv{Geometry: three, Weight: w(3, c, 2), Bias: w(2), Normalize: 0.5},
		"pointwise normalized":   &nn.SubmanifoldConv{Geometry: kmap.Cube(1), Weight: w(1, c, 1), Normalize: 0.5},
		"depthwise":              &nn.SubmanifoldConv{Geometry: three, Weight: w(3, 1, c), Bias: w(c), Groups: c},
		"two groups":             &nn.SubmanifoldConv{Geometry: three, Weight: w(3, c/2, 6), Bias: w(6), Groups: 2},
		"groups normalized":      &nn.SubmanifoldConv{Geometry: three, Weight: w(3, c/2, 2), Groups: 2, Normalize: 0.5},
		"forward growing":        &nn.StridedConv{Geometry: three, Weight: w(3, c, 1)},
		"forward clipped":        &nn.StridedConv{Geometry: three, Weight: w(3, c, 1), Clip: true},
		"forward strided":        &nn.StridedConv{Geometry: overlapping, Weight: w(3, c, 1), Bias: w(1)},
		"forward onto":           onto{&nn.StridedConv{Geometry: three, Weight: w(3, c, 1), Bias: w(1)}, o.other},
		"transposed": nn.Sequential{
			&nn.StridedConv{Geometry: halve, Weight: w(2, c, 1)}, &nn.TransposedConv{Geometry: halve, Weight: w(2, 1, 2)},
		},
		"transposed normalized": nn.Sequential{
			&nn.StridedConv{Geometry: halve, Weight: w(2, c, 1)}, &nn.TransposedConv{Geometry: halve, Weight: w(2, 1, 2), Normalize: 0.5},
		},
		"transposed onto":            onto{&nn.TransposedConv{Geometry: overlapping, Weight: w(3, c, 1), Bias: w(1)}, o.finer},
		"transposed onto normalized": onto{&nn.TransposedConv{Geometry: overlapping, Weight: w(3, c, 1), Bias: w(1), Normalize: 0.5}, o.finer},
		"generative":                 &nn.GenerativeConv{Geometry: alongX(3, 2, 0, 1), Weight: w(3, c, 1)},
		"generative normalized":      &nn.GenerativeConv{Geometry: alongX(3, 2, 0, 1), Weight: w(3, c, 1), Normalize: 0.5},

		"sum pool":             nn.SumPool{Geometry: overlapping},
		"mean pool":            nn.MeanPool{Geometry: overlapping},
		"max pool":             nn.MaxPool{Geometry: overlapping},
		"max pool clipped":     nn.MaxPool{Geometry: alongX(2, 1, 0, 2), Clip: true},
		"transposed pool":      nn.TransposedPool{Geometry: overlapping},
		"transposed pool onto": onto{nn.TransposedPool{Geometry: overlapping}, o.finer},
		"upsample":             nn.Upsample{Stride: [3]int{2, 1, 1}},
		"upsample onto":        onto{nn.Upsample{Stride: [3]int{2, 1, 1}}, o.finer},
		"global sum":           nn.GlobalSumPool{},
		"global mean":          nn.GlobalMeanPool{},
		"global max":           nn.GlobalMaxPool{},

		"reindex":  pair{nn.Reindex{Fill: -9}.Forward, o.other},
		"parallel": &nn.Parallel{Left: nn.ReLU{}, Right: nn.Sequential{}, Join: lattice.Sub},
		"crop":     nn.Crop{Lo: [3]int{1, math.MinInt, 0}, Hi: [3]int{5, math.MaxInt, 1}},
		"prune": untraced(func(x sparse) (sparse, error) {
			return lattice.Prune(x, []int{3, 0}[:min(2, max(x.Len(), 0))])
		}),
		"prune by mask": untraced(func(x sparse) (sparse, error) {
			keep := make([]bool, max(x.Len(), 0))
			for row := range keep {
				keep[row] = row%3 != 0
			}
			return nn.Prune{}.Forward(x, keep)
		}),
		"split and batch in reverse": untraced(func(x sparse) (sparse, error) {
			clouds, err := lattice.Split(x)
			if slices.Reverse(clouds); err != nil {
				return nil, err
			}
			return lattice.Batch(clouds...)
		}),
		"to dense": inside{nn.ToDense{}},
		"from dense": with(func(x sparse, _ []array) (sparse, error) {
			return nn.FromDense{}.Forward(kit.Must(inside{nn.ToDense{}}.Forward(kit.Must(feature.ReLU(x)))))
		}),
		"bev reduction":          nn.BEVReduction{Axis: bev.X},
		"bev conv":               nn.Sequential{toRange, &nn.BEVConv{Weight: w(inputRange[2], c, 2), Bias: w(2), Stride: 2}},
		"bev dense conv":         inside{&nn.DenseBEVConv{View: view, Weight: w(inputRange[2], c, 2), Bias: w(2)}},
		"bev height compression": inside{nn.BEVHeightCompression{View: view}},

		"linear":        &nn.Linear{Weight: w(c, 3), Bias: w(3)},
		"embedding":     lookUp{&nn.Embedding{Weight: w(8, 2)}},
		"batch norm":    &nn.BatchNorm{Mean: w(c), Variance: w(c), Weight: w(c), Bias: w(c), Eps: 2},
		"layer norm":    &nn.LayerNorm{Weight: w(c), Bias: w(c), Eps: 2},
		"rms norm":      &nn.RMSNorm{Weight: w(c)},
		"instance norm": &nn.InstanceNorm{},
		"group norm":    &nn.GroupNorm{Groups: c / 2, Weight: w(c), Bias: w(c)},
		"softmax":       nn.Softmax{},
	}
	for _, more := range []map[string]any{arithmeticCases(o), selectionCases(o), imageCases(o)} {
		maps.Copy(all, more)
	}
	for name, layer := range map[string]nn.Module{
		"relu": nn.ReLU{}, "leaky relu": nn.LeakyReLU{}, "sigmoid": nn.Sigmoid{}, "silu": nn.SiLU{}, "tanh": nn.Tanh{},
		"gelu": nn.GELU{}, "gelu tanh": nn.GELUTanh{}, "gelu fast": nn.GELUFast{},
		"softplus": nn.Softplus{}, "softplus with a threshold": nn.Softplus{Beta: 0.5, Threshold: 0.6}, "exp": nn.Exp{}, "round": nn.Round{},
	} {
		all[name] = layer
	}
	size, origin := [3]float64{2, 1, 0.5}, [3]float64{1, 0, 0}
	for name, layer := range map[string]nn.Voxelize{
		"sum":        {Size: size, Origin: origin, Sum: true},
		"mean":       {Size: size, Origin: origin},
		"in a range": {Size: size, Origin: origin, Range: [3]int{3, 1, 3}},
	} {
		all["voxelize "+name] = untraced(func(x sparse) (sparse, error) {
			xyz, batch := o.points(x.Device())
			x.Len() // the points stand in for data
			y, _, err := layer.Forward(xyz, xyz, batch)
			return y, err
		})
	}
	for name, layer := range map[string]nn.Devoxelize{
		"own cell": {Size: size, Origin: origin},
		"linear":   {Size: size, Origin: origin, Linear: true},
		"nearest":  {Size: size, Origin: origin, Nearest: true},
	} {
		all["devoxelize "+name] = latticetest.Func[*tensor.Tensor](func(x sparse) (*tensor.Tensor, error) {
			xyz, batch := o.points(x.Device())
			return layer.Forward(x, xyz, batch)
		})
	}
	for _, keep := range []lattice.Keep{lattice.Inner, lattice.Outer, lattice.Left, lattice.Right} {
		j := lattice.Join{Keep: keep, LeftFill: 2, RightFill: -0.5}
		cat := func(a, b sparse) (sparse, error) { return j.Cat(a, b) }
		for name, f := range map[string]func(a, b sparse) (sparse, error){"add": j.Add, "sub": j.Sub, "mul": j.Mul, "min": j.Min, "max": j.Max, "cat": cat} {
			all[name+" "+string(keep)] = pair{f, o.other}
		}
	}
	for name, f := range map[string]func(a, b sparse) (sparse, error){"add": lattice.Add, "sub": lattice.Sub, "mul": lattice.Mul, "min": lattice.Min, "max": lattice.Max} {
		all[name] = pair{f, o.other}
	}
	return all
}
