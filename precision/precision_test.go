package precision_test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/precision"
	"github.com/golattice/go-lattice/tensor"
)

func TestTensorsGoToAnotherPrecisionAndDeviceAndBack(t *testing.T) {
	host := kit.Sparse{Cells: []kit.Cell{{0, 5, 0, 0}, {0, -1, 0, 0}}, Channels: 1, Features: []float32{2049, 0.5}}
	home := kit.CPU()
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		for dtype, rounded := range map[tensor.DType]float32{tensor.Float64: 2049, tensor.Float32: 2049, tensor.Float16: 2048, tensor.BFloat16: 2048} {
			x := host.On(home, lattice.WithStride(2, 2, 2), lattice.WithRange(7, 8, 9))
			there := kit.Must(precision.Convert(x, dtype, precision.OnDevice(d)))
			assert.Same(t, d, there.Device())
			assert.Equal(t, dtype, there.Features().DType())

			back := kit.Must(precision.Convert(there, tensor.Float32, precision.OnDevice(home)))
			assert.Equal(t, kit.Sparse{Cells: host.Cells, Channels: 1, Features: []float32{rounded, 0.5}}, kit.Host(back, nil))
			assert.Equal(t, x.Stride(), back.Stride())
			size, _ := back.Range()
			assert.Equal(t, [3]int{7, 8, 9}, size)
			assert.Equal(t, host, kit.Host(x, nil), "the original is untouched")

			dense := kit.Must(precision.Convert(there.Features(), tensor.Float64))
			assert.Same(t, d, dense.Device())
			assert.Equal(t, []float64{float64(rounded), 0.5}, kit.Must(tensor.Values[float64](dense)))
		}
	})
}

func TestAConvertedNetworkRuns(t *testing.T) {
	r, home := kit.Seeded(1), kit.Ref()
	net, x := nn.NewBuilder(home, 1).Residual(3, 5), r.Sparse(r.Cells(30, 1), 3).On(home)
	want := kit.Host(net.Forward(x))
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		half := kit.Must(precision.Convert(net, tensor.Float16, precision.OnDevice(d)))
		y := kit.Must(half.Forward(kit.Must(precision.Convert(x, tensor.Float16, precision.OnDevice(d)))))
		assert.Equal(t, tensor.Float16, y.Features().DType())
		kit.RequireSame(t, want, kit.Host(y, nil), 3e-3)
	})
	assert.Equal(t, want, kit.Host(net.Forward(x)))
}

// unusual holds tensors in every way that a user's own module might.
type unusual struct {
	hidden, again, none *tensor.Tensor
	indices, quantized  *tensor.Tensor
	device              *tensor.Device
	byName              map[string]any
	pair                [2]nn.Linear
	self                *unusual
	log                 io.Writer
	notes               []string
}

func TestEveryWayToHoldATensorIsFollowed(t *testing.T) {
	t.Parallel()
	from, to := kit.CPU(), kit.Ref()
	w := kit.Dense(from, []float32{1}, 1, 1)
	old := &unusual{
		hidden: w, again: w, device: from, log: &bytes.Buffer{}, notes: []string{"kept"},
		indices: kit.Dense(from, []int32{1}), quantized: kit.Must(w.Quantize(tensor.Scheme{Encoding: tensor.SymmetricInt8})),
		byName: map[string]any{"layers": nn.Sequential{nn.ReLU{}, &nn.Linear{Weight: w}}, "value": nn.Linear{Bias: w}, "nil": nil},
		pair:   [2]nn.Linear{1: {Weight: w}},
	}
	old.self = old

	got := kit.Must(precision.Convert(old, tensor.BFloat16, precision.OnDevice(to)))
	assert.Equal(t, tensor.BFloat16, got.hidden.DType())
	for _, same := range []*tensor.Tensor{got.again, got.pair[1].Weight, got.byName["value"].(nn.Linear).Bias, got.byName["layers"].(nn.Sequential)[1].(*nn.Linear).Weight} {
		assert.Same(t, got.hidden, same)
	}
	for _, device := range []*tensor.Device{got.device, got.hidden.Device(), got.indices.Device(), got.quantized.Device()} {
		assert.Same(t, to, device)
	}
	assert.Equal(t, []tensor.DType{tensor.Int32, tensor.Int8}, []tensor.DType{got.indices.DType(), got.quantized.DType()})
	assert.Same(t, got, got.self)
	assert.Same(t, old.log, got.log)
	assert.Equal(t, old.notes, got.notes)
	assert.Nil(t, got.none)
	assert.Len(t, got.byName, 3)

	assert.Same(t, w, old.hidden)
	assert.Same(t, w, old.byName["layers"].(nn.Sequential)[1].(*nn.Linear).Weight)
	assert.Same(t, old, old.self)
}

func TestBadArguments(t *testing.T) {
	t.Parallel()
	w := kit.Dense(kit.CPU(), []float32{1})
	require.ErrorIs(t, kit.Err(precision.Convert(w, tensor.Int8)), tensor.ErrDType)
	require.ErrorIs(t, kit.Err(precision.Convert(w, tensor.Float16, precision.OnDevice(nil))), tensor.ErrDevice)
	w.Free()
	assert.ErrorContains(t, kit.Err(precision.Convert(&nn.Linear{Bias: w}, tensor.Float16)), "freed")
}

func Example() {
	d, err := tensor.Open("cpu")
	if err != nil {
		log.Fatal(err)
	}
	layer, err := precision.Convert(nn.NewBuilder(d, 1).Linear(4, 8), tensor.BFloat16)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(layer.Weight, layer.Bias)
	// Output: bfloat16(4,8) bfloat16(8)
}
