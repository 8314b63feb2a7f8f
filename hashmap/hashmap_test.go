package hashmap_test

import (
	"fmt"
	"log"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/hashmap"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/tensor"
)

func TestHashMatchesTorchLattice(t *testing.T) {
	v := kit.ReadHashVectors(t)
	for i, cell := range v.Hash.Coords {
		assert.Equal(t, v.Hash.Expected[i], hashmap.Hash(cell), "%v", cell)
	}
	for k, offset := range v.Offsets.Offsets {
		assert.Equal(t, []int64(v.Offsets.Expected[k]), hashmap.AppendHashes(nil, v.Offsets.Coords, offset), "%v", offset)
	}
}

func TestTableMirrorsBuiltinMap(t *testing.T) {
	r := kit.Seeded(1)
	var table hashmap.Table
	mirror, inserted := map[int64]int32{}, int32(0)
	for range 30 {
		queries := r.Keys(500)
		want, got := make([]int32, len(queries)), make([]int32, len(queries))
		for i, key := range queries {
			want[i] = mirror[key] - 1
		}
		require.NoError(t, table.Lookup(got, queries))
		require.Equal(t, want, got)
		require.Equal(t, len(mirror), table.Len())

		batch := r.Keys(r.IntN(400))
		require.NoError(t, table.Insert(batch))
		for _, key := range batch {
			inserted++
			mirror[key] = inserted
		}
	}
}

func TestKeysInTheOrderOfTheirRowsAreFound(t *testing.T) {
	r := kit.Seeded(2)
	for _, repeats := range []int{0, 40} {
		keys, mirror := make([]int64, 2000), map[int64]int32{}
		for i := range keys {
			keys[i] = int64(i)
		}
		for range repeats {
			keys[r.IntN(len(keys))] = keys[r.IntN(len(keys))]
		}
		for row, key := range keys {
			mirror[key] = int32(row) + 1
		}
		var queries []int64
		var want []int32
		for key := int64(-20); key < 2020; key += r.Int64N(11) {
			queries, want = append(queries, key), append(want, mirror[key]-1)
		}
		var table hashmap.Table
		got := make([]int32, len(queries))
		require.NoError(t, table.Insert(keys))
		require.NoError(t, table.Lookup(got, queries))
		require.Equal(t, want, got)
	}
}

func TestALargeTableKeepsTheLastRowOfEachKey(t *testing.T) {
	r := kit.Seeded(3)
	var table hashmap.Table
	const span = 50_000
	queries, want, got := make([]int64, span), slices.Repeat([]int32{-1}, span), make([]int32, span)
	for i := range queries {
		queries[i] = int64(i)
	}
	row := int32(0)
	for _, n := range []int{30_000, 2, 0, 40_000} {
		keys := make([]int64, n)
		for i := range keys {
			keys[i] = r.Int64N(span)
			want[keys[i]] = row
			row++
		}
		require.NoError(t, table.Insert(keys))
		require.NoError(t, table.Lookup(got, queries))
		require.True(t, slices.Equal(want, got), "after %d more keys", n)
	}
}

func TestLookupNeedsARowForEachKey(t *testing.T) {
	var table hashmap.Table
	assert.ErrorIs(t, table.Lookup(make([]int32, 1), make([]int64, 2)), tensor.ErrShape)
}

func Example() {
	cells := [][4]int32{{0, 1, 2, 3}, {0, 1, 2, 4}}
	var table hashmap.Table
	if err := table.Insert(hashmap.AppendHashes(nil, cells, [3]int32{})); err != nil {
		log.Fatal(err)
	}
	above := make([]int32, len(cells))
	if err := table.Lookup(above, hashmap.AppendHashes(nil, cells, [3]int32{0, 0, 1})); err != nil {
		log.Fatal(err)
	}
	fmt.Println(above)
	// Output: [1 -1]
}
