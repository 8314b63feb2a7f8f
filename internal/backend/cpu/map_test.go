package cpu

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/backend"
)

// mapBackends has both routes, and hashes of which many are equal.
func mapBackends() map[string]*Backend {
	all := map[string]*Backend{
		"merge":     New(backend.Config{}),
		"hash":      New(backend.Config{Route: backend.RouteHash}),
		"colliding": New(backend.Config{Route: backend.RouteHash}),
	}
	all["merge"].threads, all["hash"].threads, all["colliding"].threads = 3, 3, 1
	all["colliding"].HashCells = func(dst []int64, cells []backend.Cell, _ [3]int32) []int64 {
		for _, cell := range cells {
			dst = append(dst, int64(cell[1]+cell[2]))
		}
		return dst
	}
	return all
}

// randomCells lie around a centre, and wrap around int32. Every other list is sorted.
func randomCells(r *rand.Rand, n int, centre int32) []backend.Cell {
	set, side := map[backend.Cell]bool{}, 4+r.Int32N(40)
	near := func() int32 { return centre + r.Int32N(side) - side/2 }
	for range n {
		set[backend.Cell{r.Int32N(2), near(), near(), near()}] = true
	}
	list := slices.SortedFunc(maps.Keys(set), backend.CompareCells)
	if r.IntN(2) == 0 {
		r.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	}
	return list
}

func indexCells(t *testing.T, b *Backend, list []backend.Cell) *cells {
	t.Helper()
	coords := b.Matrix(backend.Int32, len(list), 4)
	copy(backend.Host[backend.Cell](coords), list)
	c, err := b.Index(coords)
	require.NoError(t, err)
	return c.(*cells)
}

// plainTables returns the table of a map and that of its inverse, from a builtin map.
func plainTables(in, out []backend.Cell, g backend.Geometry) (forward, inverse []int32) {
	rows := map[[4]int64]int{}
	for i, c := range in {
		rows[[4]int64{int64(c[0]), int64(c[1]), int64(c[2]), int64(c[3])}] = i
	}
	volume := g.Volume()
	forward, inverse = slices.Repeat([]int32{-1}, len(out)*volume), slices.Repeat([]int32{-1}, len(in)*volume)
	for k := range volume {
		offset := g.Offset(k)
		for o, c := range out {
			wanted := [4]int64{int64(c[0])}
			for axis, stride := range g.Stride {
				wanted[axis+1] = int64(c[axis+1])*int64(stride) + offset[axis]
			}
			if i, ok := rows[wanted]; ok {
				forward[o*volume+k], inverse[i*volume+k] = int32(i), int32(o)
			}
		}
	}
	return forward, inverse
}

func requireMap(t *testing.T, b *Backend, in, out *cells, g backend.Geometry, forward, inverse []int32) {
	t.Helper()
	m, err := b.Map(in, out, g)
	require.NoError(t, err)
	back, err := b.Invert(m)
	require.NoError(t, err)
	for got, want := range map[backend.Map][]int32{m: forward, back: inverse} {
		table := b.Matrix(backend.Int32, len(want)/g.Volume(), g.Volume())
		require.NoError(t, got.Table(table))
		require.True(t, slices.Equal(want, backend.Host[int32](table)), "route %v, %v", b.route, g)
		got.Free()
	}
}

func TestEachRouteEqualsABuiltinMap(t *testing.T) {
	r, backends := rand.New(rand.NewPCG(3, 4)), mapBackends()
	for trial := range 36 {
		var g backend.Geometry
		for axis := range 3 {
			g.Size[axis], g.Stride[axis] = 1+r.IntN(3), 1+r.IntN(3)*(trial%2)
			g.Dilation[axis], g.Padding[axis] = []int{1, 1, 2, 4, 5, 8, 9}[r.IntN(7)], r.IntN(10)
		}
		if trial%5 == 0 {
			g.Size[trial%3], g.Dilation[trial%3] = 11, 1
		}
		centre := []int32{0, 0, math.MaxInt32}[trial%3]
		in, out := randomCells(r, []int{6000, 900, 900, 900, 0, 900, 1}[trial%7], centre), randomCells(r, 700, centre)
		submanifold := trial%4 == 0
		if submanifold {
			g.Size = [3]int{g.Size[0] | 1, g.Size[1] | 1, g.Size[2] | 1}
			g, out = g.Centered(), in
		}
		forward, inverse := plainTables(in, out, g)
		for _, b := range backends {
			source, target := indexCells(t, b, in), indexCells(t, b, out)
			if submanifold {
				target = source
			}
			requireMap(t, b, source, target, g, forward, inverse)
		}
	}
}

// Small kernels on a support's own cells take a shorter way, and a wall has one table for all tiles.
func TestSmallKernelsOnTheirOwnCellsEqualABuiltinMap(t *testing.T) {
	r, backends := rand.New(rand.NewPCG(9, 10)), mapBackends()
	var wall []backend.Cell
	for i := range int32(4000) {
		wall = append(wall, backend.Cell{0, 7, i / 50, i%50*2 + r.Int32N(2)})
	}
	for trial := range 12 {
		g, list := backend.Point(), wall
		for axis := range 3 {
			g.Size[axis], g.Dilation[axis], g.Padding[axis] = 1+r.IntN(3), 1+r.IntN(3), r.IntN(1+trial)
		}
		if trial%3 == 0 {
			g.Size = [3]int{3, 3, 3}
			g = g.Centered()
		}
		if trial > 1 {
			list = randomCells(r, 2000, int32(trial%2)*math.MaxInt32)
		}
		forward, inverse := plainTables(list, list, g)
		for _, b := range backends {
			c := indexCells(t, b, list)
			requireMap(t, b, c, c, g, forward, inverse)
		}
	}
}

func TestWindowsThatDoNotOverlapGiveTheReferencesCellsAndMap(t *testing.T) {
	r, backends := rand.New(rand.NewPCG(5, 6)), mapBackends()
	for trial := range 24 {
		var g backend.Geometry
		for axis := range 3 {
			g.Size[axis], g.Dilation[axis], g.Padding[axis] = 1+r.IntN(3), 1+r.IntN(4)/3, r.IntN(4)
			g.Stride[axis] = (g.Size[axis]-1)*g.Dilation[axis] + 1 + r.IntN(4)/3
		}
		reach := backend.Unclipped(g)
		if trial%3 == 0 {
			reach.Lo, reach.Hi = [3]int32{-4, 0, -9}, [3]int32{9, 5, 2}
		}
		centre := []int32{0, 0, 0, math.MaxInt32 - 22, math.MinInt32 + 22}[trial%5]
		list := randomCells(r, []int{7000, 600, 600, 2}[trial%4], centre)
		plain := backends["merge"].plain
		plainIn, err := plain.Index(indexCells(t, backends["merge"], list).coords)
		require.NoError(t, err)
		plainOut, err := plain.Outputs(plainIn, reach)
		require.NoError(t, err)
		want := backend.Host[backend.Cell](plainOut.Coords())
		forward, inverse := plainTables(list, want, g)
		fewer, fewerInverse := plainTables(list[1:], want, g)
		for _, b := range backends {
			in := indexCells(t, b, list)
			reached, err := b.Outputs(in, reach)
			require.NoError(t, err)
			out := reached.(*cells)
			require.True(t, slices.Equal(want, out.list), "%v", g)
			// Other cells must not get the map that came with the outputs, and it is given only once.
			requireMap(t, b, indexCells(t, b, list[1:]), out, g, fewer, fewerInverse)
			requireMap(t, b, in, out, g, forward, inverse)
			requireMap(t, b, in, out, g, forward, inverse)
			out.Free()
		}
	}
}

func TestQueryFindsKeysOfAnyShape(t *testing.T) {
	r, b := rand.New(rand.NewPCG(7, 8)), New(backend.Config{})
	references, rows := b.Matrix(backend.Int64, 1, 3000), map[int64]int64{}
	for i := range references.Cols {
		key := r.Int64N(9000)
		backend.Host[int64](references)[i], rows[key] = key, int64(i)+1
	}
	for _, shape := range [][2]int{{0, 2000}, {3, 0}, {700, 3}, {35, 1030}} {
		queries, found := b.Matrix(backend.Int64, shape[0], shape[1]), b.Matrix(backend.Int64, shape[0], shape[1])
		want := make([]int64, shape[0]*shape[1])
		for i := range want {
			key := r.Int64N(9000)
			backend.Host[int64](queries)[i], want[i] = key, rows[key]-1
		}
		require.NoError(t, b.Query(found, queries, references))
		require.True(t, slices.Equal(want, backend.Host[int64](found)), "%v", shape)
	}
}
