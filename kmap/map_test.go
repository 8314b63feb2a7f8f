package kmap_test

import (
	"fmt"
	"log"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/tensor"
)

func build(d *tensor.Device, in, out []kit.Cell, g kmap.Geometry) []int32 {
	return kit.Must(tensor.Values[int32](kit.Must(kmap.Build(kit.Coords(d, in), kit.Coords(d, out), g))))
}

func outputs(d *tensor.Device, in []kit.Cell, g kmap.Geometry) []kit.Cell {
	return kit.CellsOf(kit.Must(kmap.Outputs(kit.Coords(d, in), g)))
}

func invert(d *tensor.Device, m []int32, volume, size int) []int32 {
	return kit.Must(tensor.Values[int32](kit.Must(kmap.Invert(kit.Dense(d, m, len(m)/volume, volume), size))))
}

func TestAMapWorkedByHand(t *testing.T) {
	in := []kit.Cell{{0, 4, 0, 0}, {0, -1, 0, 0}, {0, 0, 0, 0}, {1, 1, 0, 0}}
	g := kmap.Geometry{Size: [3]int{3, 1, 1}, Stride: [3]int{2, 1, 1}, Padding: [3]int{1, 0, 0}}
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		out := outputs(d, in, g)
		require.Equal(t, []kit.Cell{{0, -1, 0, 0}, {0, 0, 0, 0}, {0, 2, 0, 0}, {1, 0, 0, 0}, {1, 1, 0, 0}}, out)
		m := build(d, in, out, g)
		require.Equal(t, []int32{-1, -1, 1 /**/, 1, 2, -1 /**/, -1, 0, -1 /**/, -1, -1, 3 /**/, 3, -1, -1}, m)
		assert.Equal(t, []int32{-1, 2, -1 /**/, 1, -1, 0 /**/, -1, 1, -1 /**/, 4, -1, 3}, invert(d, m, 3, len(in)))
	})
}

// corners moves each cell to one end or the other of int32.
func corners(r kit.Random, cells []kit.Cell, axes int) []kit.Cell {
	moved := map[kit.Cell]bool{}
	var list []kit.Cell
	for _, c := range cells {
		for range axes {
			c[r.IntN(4)] += math.MinInt32
		}
		if !moved[c] {
			list, moved[c] = append(list, c), true
		}
	}
	return list
}

func TestEveryRouteEqualsTheReference(t *testing.T) {
	ref := kit.Ref()
	for seed := range 48 {
		r := kit.Seeded(seed)
		g, in := r.Geometry(), r.Cells([]int{0, 1, 2, 60, 512, 1100}[seed%6], 1+r.IntN(3))
		switch seed / 6 % 4 {
		case 1:
			in = outputs(ref, in, kmap.Cube(1)) // sorted
		case 2:
			in = corners(r, in, 1)
		case 3: // one long axis, which still fits a key
			for i := range in {
				in[i][1+seed%3] += math.MinInt32
			}
		}
		reached := outputs(ref, in, g)
		targets := [][]kit.Cell{reached, in, r.Cells(r.IntN(700), 2)}
		var maps, inverses [][]int32
		for _, out := range targets {
			m := build(ref, in, out, g)
			maps, inverses = append(maps, m), append(inverses, invert(ref, m, g.Volume(), len(in)))
		}
		check := func(t *testing.T, d *tensor.Device) {
			require.Equal(t, reached, outputs(d, in, g), "%+v", g)
			for i, out := range targets {
				require.Equal(t, maps[i], build(d, in, out, g), "target %d, %+v", i, g)
				require.Equal(t, inverses[i], invert(d, maps[i], g.Volume(), len(in)), "target %d, %+v", i, g)
			}
		}
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			kit.OnFastDevices(t, check)
			if len(in) <= 60 { // each lookup walks the whole table
				kit.OnCollidingDevices(t, check)
			}
		})
	}
}

// This many cells take several threads to sort, and more than one round to count on a card.
func TestALargeMapEqualsTheReference(t *testing.T) {
	in, g := kit.Seeded(1).Cells(70_000, 2), kmap.Cube(2).WithStride(2)
	out := outputs(kit.Ref(), in, g)
	want := build(kit.Ref(), in, out, g)
	check := func(t *testing.T, d *tensor.Device) {
		require.True(t, slices.Equal(out, outputs(d, in, g)))
		require.True(t, slices.Equal(want, build(d, in, out, g)))
	}
	check(t, kit.Threads(2))
	kit.OnFastDevices(t, func(t *testing.T, d *tensor.Device) {
		if kit.Interpreted(d) {
			kit.Slow(t)
		}
		check(t, d)
	})
}

func TestNothingWrapsAroundInt32(t *testing.T) {
	ends := []kit.Cell{{0, math.MinInt32, 0, 0}, {0, math.MaxInt32, 0, 0}}
	g := kmap.Geometry{Size: [3]int{3, 1, 1}, Padding: [3]int{1, 0, 0}}
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		assert.Equal(t, []int32{-1, 0, -1, -1, 1, -1}, build(d, ends, ends, g))
		assert.Equal(t, []kit.Cell{ends[0], {0, math.MinInt32 + 1, 0, 0}, {0, math.MaxInt32 - 1, 0, 0}, ends[1]}, outputs(d, ends, g))
		// Doubled, this output would wrap onto the first input.
		assert.Equal(t, []int32{-1}, build(d, ends, []kit.Cell{{0, 1 << 30, 0, 0}}, kmap.Cube(1).WithStride(2)))
	})
}

func TestInvertAtTheEdges(t *testing.T) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		assert.Equal(t, []int32{-1, -1, -1, -1}, invert(d, nil, 2, 2), "no outputs")
		assert.Empty(t, invert(d, []int32{-1, -7}, 2, 0), "no inputs")
		assert.Equal(t, []int32{1199}, invert(d, make([]int32, 1200), 1, 1), "the last claim wins")

		m := kit.Dense(d, []int32{0, 1, 2, 5}, 2, 2)
		err := kit.Err(kmap.Invert(m, 2))
		require.ErrorIs(t, err, tensor.ErrRange)
		require.ErrorContains(t, err, "map[1,0] is 2")
		require.ErrorIs(t, kit.Err(kmap.Invert(m, -1)), tensor.ErrRange)
		require.ErrorIs(t, kit.Err(kmap.Invert(kit.Dense(d, []float32{0}, 1, 1), 1)), tensor.ErrDType)
		require.ErrorIs(t, kit.Err(kmap.Invert(kit.Dense(d, []int64{1 << 32}, 1, 1), 1)), tensor.ErrRange)
		require.ErrorIs(t, kit.Err(kmap.Invert(kit.Dense(d, []int32{0}), 1)), tensor.ErrShape)
	})
}

func TestInvertTakesTheFormOfAQuery(t *testing.T) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		byPosition := func(m []int64, volume, size int) []int64 {
			return kit.Must(tensor.Values[int64](kit.Must(kmap.Invert(kit.Dense(d, m, volume, len(m)/volume), size))))
		}
		assert.Equal(t, []int64{-1, 2 /**/, 2, 0}, byPosition([]int64{1, -1, 1 /**/, 1, -1 << 40, 0}, 2, 2))
		assert.Equal(t, []int64{-1, -1}, byPosition(nil, 2, 1), "no outputs")
		assert.Empty(t, byPosition([]int64{-1, -1}, 2, 0), "no inputs")
		err := kit.Err(kmap.Invert(kit.Dense(d, []int64{0, 1, 9 /**/, 0, 2, 0}, 2, 3), 2))
		require.ErrorContains(t, err, "map[1,1] is 2")
	})
}

func TestBuildRejectsBadArguments(t *testing.T) {
	d := kit.CPU()
	one := kit.Coords(d, []kit.Cell{{}})
	for _, g := range []kmap.Geometry{{}, kmap.Cube(33), kmap.Cube(math.MaxInt), kmap.Cube(3).WithStride(-1), kmap.Cube(3).WithPadding(-1), {Size: [3]int{1, 1, 1}, Dilation: [3]int{1, 0, 1}}} {
		require.ErrorIs(t, kit.Err(kmap.Build(one, one, g)), tensor.ErrArgument, "%+v", g)
		require.ErrorIs(t, kit.Err(kmap.Outputs(one, g)), tensor.ErrArgument, "%+v", g)
	}
	require.ErrorIs(t, kit.Err(kmap.Build(one, kit.Coords(kit.Ref(), nil), kmap.Cube(1))), tensor.ErrDevice)
	require.ErrorContains(t, kit.Err(kmap.Build(one, kit.Coords(d, []kit.Cell{{}, {}}), kmap.Cube(1))), "output cells: rows 0 and 1")
}

func Example() {
	d, err := tensor.Open("cpu")
	if err != nil {
		log.Fatal(err)
	}
	cells, err := tensor.New(d, []int32{0, 5, 5, 5, 0, 5, 5, 6}, 2, 4)
	if err != nil {
		log.Fatal(err)
	}
	// Each cell's neighbour below, itself, and its neighbour above.
	m, err := kmap.Build(cells, cells, kmap.Geometry{Size: [3]int{1, 1, 3}, Padding: [3]int{0, 0, 1}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tensor.Values[int32](m))
	// Output: [-1 0 1 0 1 -1] <nil>
}
