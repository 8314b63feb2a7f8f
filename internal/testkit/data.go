package testkit

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// Cell is a batch index, then x, y and z.
type Cell = [4]int32

// Must unwraps a result that a test's set-up depends on. A panic fails the test
// with the line that called it.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Random is a seeded source of test inputs.
type Random struct{ *rand.Rand }

// Seeded returns the source for a seed.
func Seeded(seed int) Random { return Random{rand.New(rand.NewPCG(uint64(seed), 1))} }

// Floats returns n values uniform in ±1.
func (r Random) Floats(n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = 2*r.Float32() - 1
	}
	return values
}

// Keys returns n table keys, with many repeats and the values that tables
// tend to reserve.
func (r Random) Keys(n int) []int64 {
	keys := make([]int64, n)
	for i := range keys {
		if keys[i] = r.Int64N(4000) << (r.IntN(2) * 40); r.IntN(20) == 0 {
			keys[i] = []int64{0, -1, math.MinInt64, math.MaxInt64}[r.IntN(4)]
		}
	}
	return keys
}

// Cells returns n distinct cells in no order, spread over the batches, and
// filling about a quarter of a cube around the origin.
func (r Random) Cells(n, batches int) []Cell {
	side := int32(math.Cbrt(float64(4*n/batches))) + 1
	cells, seen := make([]Cell, 0, n), map[Cell]bool{}
	for len(cells) < n {
		c := Cell{r.Int32N(int32(batches)), r.Int32N(side) - side/2, r.Int32N(side) - side/2, r.Int32N(side) - side/2}
		if !seen[c] {
			cells, seen[c] = append(cells, c), true
		}
	}
	return cells
}

// Geometry returns a small kernel whose axes differ.
func (r Random) Geometry() (g kmap.Geometry) {
	for axis := range 3 {
		g.Size[axis], g.Stride[axis] = 1+r.IntN(3), 1+r.IntN(3)
		g.Padding[axis], g.Dilation[axis] = r.IntN(3), 1+r.IntN(4)/3*r.IntN(3)
	}
	return g
}

// Dense uploads values.
func Dense[T tensor.Element](d *tensor.Device, values []T, shape ...int) *tensor.Tensor {
	return Must(tensor.New(d, values, shape...))
}

// Coords uploads cells.
func Coords(d *tensor.Device, cells []Cell) *tensor.Tensor {
	return Dense(d, hostmem.As[int32](cells), len(cells), 4)
}

// CellsOf downloads coordinates.
func CellsOf(coords *tensor.Tensor) []Cell {
	return append([]Cell{}, hostmem.As[Cell](Must(tensor.Values[int32](coords)))...)
}

// Sparse is a sparse tensor on the host.
type Sparse struct {
	Cells    []Cell
	Channels int
	Features []float32
}

// Sparse returns random features on the cells.
func (r Random) Sparse(cells []Cell, channels int) Sparse {
	return Sparse{cells, channels, r.Floats(len(cells) * channels)}
}

// Row returns the features of row i.
func (s Sparse) Row(i int) []float32 { return s.Features[i*s.Channels:][:s.Channels] }

// On uploads s.
func (s Sparse) On(d *tensor.Device, opts ...lattice.Option) *lattice.Tensor {
	return Must(lattice.New(Coords(d, s.Cells), Dense(d, s.Features, len(s.Cells), s.Channels), opts...))
}

// Host downloads the result of a call that must have worked.
func Host(x *lattice.Tensor, err error) Sparse {
	x = Must(x, err)
	return Sparse{CellsOf(Must(x.Coords())), x.Channels(), Must(tensor.Values[float32](x.Features()))}
}

// RequireClose checks that max|got − want| ≤ tolerance·max|want|, and that NaN
// is in the same places.
func RequireClose(tb testing.TB, want, got []float32, tolerance float64) {
	tb.Helper()
	if len(want) != len(got) {
		require.Failf(tb, "not close", "%d values, not %d", len(got), len(want))
	}
	var largest, worst float64
	at := 0
	for i := range want {
		w, g := float64(want[i]), float64(got[i])
		if math.IsNaN(w) != math.IsNaN(g) || math.IsInf(w, 0) && w != g {
			require.Failf(tb, "not close", "value %d is %g, not %g", i, g, w)
		}
		if math.IsNaN(w) || math.IsInf(w, 0) {
			continue
		}
		largest = max(largest, math.Abs(w))
		if difference := math.Abs(w - g); difference > worst {
			worst, at = difference, i
		}
	}
	if worst > tolerance*largest {
		require.Failf(tb, "not close", "value %d is %g, not %g: %.3g relative, above %g", at, got[at], want[at], worst/largest, tolerance)
	}
}

// RequireSame checks for the same cells in the same order, with close features.
func RequireSame(tb testing.TB, want, got Sparse, tolerance float64) {
	tb.Helper()
	require.Equal(tb, append([]Cell{}, want.Cells...), append([]Cell{}, got.Cells...), "cells")
	require.Equal(tb, want.Channels, got.Channels, "channels")
	RequireClose(tb, want.Features, got.Features, tolerance)
}

// Err keeps only the error of a call.
func Err[T any](_ T, err error) error { return err }

// Cast converts the features of x.
func Cast(x *lattice.Tensor, dtype tensor.DType) *lattice.Tensor {
	return Must(x.WithFeatures(Must(x.Features().Cast(dtype))))
}

// RequireWithin is require.InDeltaSlice, but fails if got is too short.
func RequireWithin[T float32 | float64](tb testing.TB, want, got []T, delta float64, about ...any) {
	tb.Helper()
	require.Len(tb, got, len(want), about...)
	require.InDeltaSlice(tb, want, got, delta, about...)
}
