package graphfile_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// bounded is a pool of size 3 and stride 2 along x.
func bounded(kind, bounds string) string {
	return fmt.Sprintf(`{"version": 1,
		"inputs": [{"name": "x", "dtype": "float32", "shape": [-1, 1], "stride": [2, 1, 1]}],
		"nodes": [{"op": "pool", "inputs": ["x"], "outputs": ["y"],
			"attributes": {"kind": %q, "kernel": {"size": [3, 1, 1], "stride": [2, 1, 1]}%s}}],
		"outputs": [{"name": "y", "value": "y"}]}`, kind, bounds)
}

func TestALimitAndATrimBoundTheCellsThatAreMade(t *testing.T) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		for _, c := range []struct {
			kind, bounds string
			from, want   []int32
		}{
			{"strided", ``, []int32{0, 3, 6}, []int32{-1, 0, 1, 2, 3}},
			{"strided", `, "limit": [2, 1, 1]`, []int32{0, 3, 6}, []int32{0, 1}},
			{"strided", `, "trim": true`, []int32{0, 3, 6}, []int32{-1, 0, 1, 2}},
			{"strided", `, "trim": true`, []int32{-8, -5, -2}, []int32{-5, -4, -3, -2}},
			{"strided", `, "trim": true, "limit": [9, 1, 1]`, []int32{0, 3, 6}, []int32{0, 1, 2}},
			{"strided", `, "trim": true, "limit": [9, 1, 1]`, []int32{-8, -5, -2}, nil},
			{"generative", `, "limit": [6, 1, 1]`, []int32{-1, 2, 6}, []int32{0, 4, 5}},
		} {
			input := kit.Sparse{Channels: 1, Features: []float32{1, 2, 3}}
			for _, x := range c.from {
				input.Cells = append(input.Cells, kit.Cell{0, x, 0, 0})
			}
			// A declared range changes neither.
			x := input.On(d, lattice.WithStride(2, 1, 1), lattice.WithRange(100, 1, 1))
			plan := kit.Must(kit.Must(load(d, bounded(c.kind, c.bounds))).Graph.Compile())
			var got []int32
			for _, cell := range kit.Host(kit.Must(plan.RunAll(t.Context(), x))[0].(*lattice.Tensor), nil).Cells {
				got = append(got, cell[1])
			}
			assert.Equal(t, c.want, got, "%s%s", c.kind, c.bounds)
		}
	})
}

func TestBoundsThatMakeNoSenseAreRefused(t *testing.T) {
	t.Parallel()
	for text, says := range map[string]string{
		bounded("strided", `, "limit": [2, 0, 1]`):               "each axis must be from 1",
		bounded("strided", `, "limit": [2, 1, 1], "clip": true`): "no clip",
		bounded("generative", `, "trim": true`):                  "trim is for a strided layer",
	} {
		assert.ErrorContains(t, kit.Err(load(kit.CPU(), text)), says)
	}
}
