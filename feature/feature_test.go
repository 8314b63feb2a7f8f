package feature_test

import (
	"fmt"
	"log"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/feature"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// The values of each operator are checked in package latticetest.

func TestDenseTensorsGiveWhatSparseOnesDo(t *testing.T) {
	r := kit.Seeded(1)
	host, weight := r.Sparse(r.Cells(5, 1), 3), r.Floats(6)
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		x, w := host.On(d), kit.Dense(d, weight, 3, 2)
		sparse := kit.Must(feature.Softmax(kit.Must(feature.Linear(kit.Must(feature.LayerNorm(x, nil, nil, 1e-5)), w, nil))))
		dense := kit.Must(feature.Softmax(kit.Must(feature.Linear(kit.Must(feature.LayerNorm(x.Features(), nil, nil, 1e-5)), w, nil))))
		assert.Equal(t, kit.Host(sparse, nil).Features, kit.Must(tensor.Values[float32](dense)))
		assert.Equal(t, []int{1, 2, 3}, kit.Must(feature.GELU(kit.Dense(d, weight, 1, 2, 3))).Shape())
	})
}

func TestLargeValuesLoseNothing(t *testing.T) {
	cells := []kit.Cell{{}, {0, 1, 0, 0}}
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		values := func(v ...float32) *lattice.Tensor { return kit.Sparse{Cells: cells, Channels: 2, Features: v}.On(d) }
		offset := values(100_001, 99_999, 99_999, 100_001)
		kit.RequireClose(t, []float32{1, -1, -1, 1}, kit.Host(feature.LayerNorm(offset, nil, nil, 0)).Features, 1e-5)
		kit.RequireClose(t, []float32{1, -1, -1, 1}, kit.Host(feature.InstanceNorm(offset, nil, nil, 0)).Features, 1e-5)
		kit.RequireClose(t, []float32{0.5, 0.5, 0, 1}, kit.Host(feature.Softmax(values(1e30, 1e30, float32(math.Inf(-1)), -1e30))).Features, 0)
		// The squares of these overflow float16.
		kit.RequireClose(t, []float32{1, -1, 1, 1}, kit.Host(feature.RMSNorm(kit.Cast(values(6e4, -6e4, 300, 300), tensor.Float16), nil, 0)).Features, 1e-3)
		kit.RequireClose(t, []float32{1e30, 0, 100, 0}, kit.Host(feature.Softplus(values(1e30, -1e30, 100, -200), 1, math.Inf(1))).Features, 1e-6)
	})
}

func TestBadArguments(t *testing.T) {
	d, r := kit.CPU(), kit.Seeded(1)
	x, table := r.Sparse([]kit.Cell{{}}, 4).On(d), kit.Dense(d, r.Floats(6), 3, 2)
	for _, c := range []struct {
		err, want error
		says      string
	}{
		{kit.Err(feature.GroupNorm(x, 3, nil, nil, 1)), tensor.ErrShape, "3 groups: wrong shape: the 4 channels"},
		{kit.Err(feature.GroupNorm(x, 0, nil, nil, 1)), tensor.ErrShape, "0 groups"},
		{kit.Err(feature.InstanceNorm(nil, nil, nil, 1)), tensor.ErrArgument, "nil"},
		{kit.Err(feature.InstanceNorm(r.Sparse([]kit.Cell{{-1}}, 1).On(d), nil, nil, 1)), tensor.ErrRange, "batch indices run from -1"},
		{kit.Err(feature.LayerNorm(x, kit.Dense(d, r.Floats(3)), nil, 1)), tensor.ErrShape, "the weight must be (4)"},
		{kit.Err(feature.RMSNorm(x, nil, -1)), tensor.ErrArgument, "eps"},
		{kit.Err(feature.Softmax(kit.Dense(d, r.Floats(3)))), tensor.ErrShape, "must be (?,?)"},
		{kit.Err(feature.Softplus(x, 0, 20)), tensor.ErrArgument, "beta"},
		{kit.Err(feature.LeakyReLU(x, math.NaN())), tensor.ErrArgument, "NaN"},
		{kit.Err(feature.Exp(kit.Dense(d, []int32{1}))), tensor.ErrDType, "floating point"},
		{kit.Err(feature.Embedding(kit.Dense(d, []int32{0, 3}), table)), tensor.ErrRange, "index 1 is 3, but there are 3 rows"},
		{kit.Err(feature.Embedding(kit.Dense(d, []int64{-1}), table)), tensor.ErrRange, "index 0 is -1"},
		{kit.Err(feature.Embedding(table, table)), tensor.ErrDType, "indices"},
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
	scores, err := tensor.New(d, []float32{1, 1, 0, -200}, 2, 2)
	if err != nil {
		log.Fatal(err)
	}
	probabilities, err := feature.Softmax(scores)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tensor.Values[float32](probabilities))
	// Output: [0.5 0.5 1 0] <nil>
}
