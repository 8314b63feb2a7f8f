package bev_test

import (
	"errors"
	"fmt"
	"log"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/bev"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/tensorfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// The values of each operator are checked in package latticetest.

func TestEachAxisLeavesTheOtherTwoInOrder(t *testing.T) {
	host := kit.Sparse{Cells: []kit.Cell{{0, 1, 2, 0}}, Channels: 1, Features: []float32{7}}
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		for axis, want := range map[bev.Axis]struct {
			shape []int
			at    int
		}{bev.X: {[]int{1, 2, 3, 4}, 20}, bev.Y: {[]int{1, 3, 2, 4}, 20}, bev.Z: {[]int{1, 4, 2, 3}, 5}} {
			image := kit.Must(bev.CompressHeight(host.On(d), bev.View{Axis: axis, Size: [3]int{2, 3, 4}}))
			assert.Equal(t, want.shape, image.Shape())
			assert.Equal(t, want.at, slices.Index(kit.Must(tensor.Values[float32](image)), 7))
		}
	})
}

func TestHeightsAreStackedWithinEachChannelAndOthersLeftOut(t *testing.T) {
	column := kit.Sparse{
		Cells:    []kit.Cell{{0, 0, 0, -1}, {0, 0, 0, 0}, {0, 0, 0, 2}, {0, 0, 0, 3}},
		Channels: 2, Features: []float32{100, 200, 1, 2, 3, 4, 300, 400},
	}
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		for lowest, want := range map[int][]float32{0: {1, 0, 3, 2, 0, 4}, 9: make([]float32, 6)} {
			view := bev.View{Size: [3]int{1, 1, 3}, Offset: [3]int{0, 0, lowest}}
			assert.Equal(t, want, kit.Must(tensor.Values[float32](kit.Must(bev.CompressHeight(column.On(d), view)))))
		}
	})
}

// The file has the input and the output of HeightCompression in a detector that OpenPCDet ran.
func TestCompressHeightGivesOpenPCDetsImage(t *testing.T) {
	f := kit.Must(tensorfile.Open(kit.Shared(t, "detectors/second/stages.safetensors")))
	defer f.Close()
	stages := map[string]tensorfile.Tensor{}
	for _, stage := range f.Tensors {
		stages[stage.Name] = stage
	}
	integers := func(name string) []int32 {
		require.Equal(t, tensorfile.I32, stages[name].DType)
		return hostmem.As[int32](kit.Must(stages[name].Bytes()))
	}
	x := kit.Sparse{
		Channels: stages["backbone.features"].Shape[1],
		Features: kit.Must(stages["backbone.features"].Floats()),
	}
	for cell := range slices.Chunk(integers("backbone.coords"), 3) {
		x.Cells = append(x.Cells, kit.Cell{0, cell[0], cell[1], cell[2]})
	}
	zyx := integers("backbone.shape")
	view := bev.View{Axis: bev.X, Size: [3]int{int(zyx[0]), int(zyx[1]), int(zyx[2])}}
	image := kit.Must(bev.CompressHeight(x.On(kit.CPU()), view))
	values, shape := kit.Must(tensor.Values[float32](image)), image.Shape()
	var sliced []float32 // as the file is: [::7, ::2, ::2]
	for c := 0; c < shape[1]; c += 7 {
		for u := 0; u < shape[2]; u += 2 {
			for v := 0; v < shape[3]; v += 2 {
				sliced = append(sliced, values[(c*shape[2]+u)*shape[3]+v])
			}
		}
	}
	kit.RequireClose(t, kit.Must(stages["bev_in"].Floats()), sliced, 0)
}

func TestNegativeCellsRoundDown(t *testing.T) {
	d := kit.CPU()
	x := kit.Sparse{Cells: []kit.Cell{{0, -1, -3, 0}}, Channels: 1, Features: []float32{7}}.On(d)
	assert.Equal(t, []kit.Cell{{0, -1, -2, 0}}, kit.Host(bev.Convolve(x, kit.Dense(d, []float32{1}, 1, 1, 1), nil, bev.Z, 2)).Cells)
}

func TestBadArguments(t *testing.T) {
	d := kit.CPU()
	x, w := kit.Sparse{Cells: []kit.Cell{{0, 0, 5, 2}}, Channels: 1, Features: []float32{1}}.On(d), kit.Dense(d, []float32{1, 1}, 2, 1, 1)
	for _, c := range []struct {
		err, want error
		says      string
	}{
		{kit.Err(bev.Reduce(x, 3)), tensor.ErrArgument, "choose X, Y or Z"},
		{kit.Err(bev.Reduce(nil, bev.Z)), tensor.ErrArgument, "nil"},
		{kit.Err(bev.Convolve(x, w, nil, bev.Z, 1)), tensor.ErrRange, "only for heights 0 to 1"},
		{kit.Err(bev.Convolve(x, w, nil, bev.X, 0)), tensor.ErrArgument, "stride 0"},
		{kit.Err(bev.Convolve(x, nil, nil, bev.X, 1)), tensor.ErrArgument, "weight is nil"},
		{kit.Err(bev.CompressHeight(x, bev.View{Size: [3]int{5, 5, 5}})), tensor.ErrRange, "row 0 has cell [0 0 5 2]"},
		{kit.Err(bev.CompressHeight(x, bev.View{})), tensor.ErrArgument, "must be positive"},
		{kit.Err(bev.CompressHeight(x, bev.View{Size: [3]int{1 << 20, 1 << 20, 1}})), tensor.ErrRange, "too large"},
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
	cells, errCells := tensor.New(d, []int32{0, 0, 0, 0, 0, 1, 1, 1}, 2, 4)
	features, errFeatures := tensor.New(d, []float32{3, 4}, 2, 1)
	x, err := lattice.New(cells, features)
	if err := errors.Join(errCells, errFeatures, err); err != nil {
		log.Fatal(err)
	}
	image, err := bev.CompressHeight(x, bev.View{Size: [3]int{2, 2, 2}})
	if err != nil {
		log.Fatal(err)
	}
	values, err := tensor.Values[float32](image)
	fmt.Println(image, values, err)
	// Output: float32(1,2,2,2) [3 0 0 0 0 0 0 4] <nil>
}
