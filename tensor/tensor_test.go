package tensor_test

import (
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/tensor"
)

func roundTrip[T tensor.Element](t *testing.T, d *tensor.Device, dtype tensor.DType, values []T) {
	t.Helper()
	given := slices.Clone(values)
	x := kit.Dense(d, given, 1, len(values), 1)
	clear(given)
	assert.Equal(t, []int{1, len(values), 1}, x.Shape())
	assert.Equal(t, dtype, x.DType())
	assert.Same(t, d, x.Device())
	assert.Equal(t, values, kit.Must(tensor.Values[T](x)))

	other := kit.Ref()
	moved := kit.Must(x.To(other))
	assert.Same(t, other, moved.Device())
	assert.Equal(t, values, kit.Must(tensor.Values[T](moved)))
}

func TestHostDataComesBack(t *testing.T) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		roundTrip(t, d, tensor.Float32, []float32{1.5, -2, math.MaxFloat32})
		roundTrip(t, d, tensor.Int32, []int32{math.MinInt32, 7})
		roundTrip(t, d, tensor.Int64, []int64{math.MinInt64, math.MaxInt64})
		roundTrip(t, d, tensor.Float32, []float32{})
		roundTrip(t, d, tensor.Float64, []float64{0.1, math.MaxFloat64})
		roundTrip(t, d, tensor.Int8, []int8{-128, 127, 0})
		roundTrip(t, d, tensor.Uint8, []uint8{255})
	})
}

func TestBadArguments(t *testing.T) {
	d := kit.CPU()
	floats, ints := kit.Dense(d, []float32{1}), kit.Dense(d, []int32{1})
	var none *tensor.Tensor
	for name, c := range map[string]struct{ err, want error }{
		"too few values":  {kit.Err(tensor.New(d, []float32{1, 2}, 3)), tensor.ErrShape},
		"negative shape":  {kit.Err(tensor.New(d, []float32{1}, -1, -1)), tensor.ErrShape},
		"shape overflows": {kit.Err(tensor.New(d, []float32{}, 1<<16, 1<<16, 1<<16, 1<<16)), tensor.ErrShape},
		"no device":       {kit.Err(tensor.New(nil, []float32{1})), tensor.ErrDevice},
		"to no device":    {kit.Err(floats.To(&tensor.Device{})), tensor.ErrDevice},
		"read as int":     {kit.Err(tensor.Values[int32](floats)), tensor.ErrDType},
		"read as float":   {kit.Err(tensor.Values[float32](ints)), tensor.ErrDType},
		"cast to nothing": {kit.Err(floats.Cast(0)), tensor.ErrDType},
		"read narrower":   {kit.Err(tensor.Values[float32](kit.Dense(d, []float64{1}))), tensor.ErrDType},
		"nil tensor":      {kit.Err(none.Cast(tensor.Float16)), tensor.ErrArgument},
		"zero tensor":     {kit.Err(tensor.Values[float32](&tensor.Tensor{})), tensor.ErrArgument},
		"unknown name":    {kit.Err(tensor.Open("abacus")), tensor.ErrUnavailable},
		"threads":         {kit.Err(tensor.Open("cpu", tensor.WithThreads(-1))), tensor.ErrArgument},
		"route":           {kit.Err(tensor.Open("cpu", tensor.WithRoute("guess"))), tensor.ErrArgument},
	} {
		assert.ErrorIs(t, c.err, c.want, name)
	}
}

func TestListedBackendsOpenAsTheySay(t *testing.T) {
	require.NotEmpty(t, tensor.Backends())
	for _, b := range tensor.Backends() {
		d, err := tensor.Open(b.Name)
		require.Equal(t, b.Available, err == nil)
		if b.Available {
			assert.Equal(t, b.Name, d.Name())
			require.NoError(t, d.Close())
		} else {
			require.ErrorIs(t, err, tensor.ErrUnavailable)
			require.ErrorContains(t, err, b.Detail)
		}
	}
	auto := kit.Must(tensor.Open("auto"))
	assert.Equal(t, kit.HasCard(t), auto.Name() == "cuda")
	assert.Equal(t, auto.Name() == "cpu", auto.Fallback() != nil)
	if reason := auto.Fallback(); reason != nil && strings.Contains(reason.Error(), "libcuda.so.1: cannot open") {
		require.ErrorIs(t, reason, tensor.ErrNoDriver)
	}
	require.NoError(t, auto.Close())
	assert.Equal(t, 3, kit.Must(tensor.Open("cpu", tensor.WithThreads(3))).Threads())
}

func Example() {
	d, err := tensor.Open("cpu")
	if err != nil {
		log.Fatal(err)
	}
	x, err := tensor.New(d, []float32{1, 0.1, 2049, 1e6}, 2, 2)
	if err != nil {
		log.Fatal(err)
	}
	if x, err = x.Cast(tensor.Float16); err != nil {
		log.Fatal(err)
	}
	values, err := tensor.Values[float32](x)
	fmt.Println(x, values, err)
	// Output: float16(2,2) [1 0.099975586 2048 +Inf] <nil>
}
