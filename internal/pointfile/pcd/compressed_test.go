package pcd

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "github.com/golattice/go-lattice/internal/testkit"
)

// literally returns a compressed body that has no repeats.
func literally(data string) string {
	var packed []byte
	for run := range slices.Chunk([]byte(data), 32) {
		packed = append(append(packed, byte(len(run)-1)), run...)
	}
	return encode(uint32(len(packed)), uint32(len(data)), packed)
}

func TestInflate(t *testing.T) {
	t.Parallel()
	random := kit.Seeded(1)
	for range 300 {
		packed, want := []byte{0, 'a'}, []byte{'a'}
		for range random.IntN(400) {
			if random.IntN(2) == 0 {
				n := 1 + random.IntN(32)
				packed = append(packed, byte(n-1))
				for range n {
					c := byte(random.Uint32())
					packed, want = append(packed, c), append(want, c)
				}
				continue
			}
			n, back := 3+random.IntN([]int{8, 262}[random.IntN(2)]), random.IntN(min(len(want), []int{10, 8192}[random.IntN(2)]))
			if packed = append(packed, byte(min(n-2, 7)<<5|back>>8)); n >= 9 {
				packed = append(packed, byte(n-9))
			}
			packed = append(packed, byte(back))
			for range n {
				want = append(want, want[len(want)-1-back])
			}
		}
		got := make([]byte, len(want))
		_, ok := inflate(got, packed)
		require.True(t, ok)
		require.Equal(t, want, got)
	}
}

func TestCompressedInManyBlocks(t *testing.T) {
	t.Parallel()
	values := kit.Seeded(1).Floats(3 * 9000)
	b, _ := read(t, strings.ReplaceAll(head, "2", "9000")+"binary_compressed\n"+literally(encode(values)))
	require.Len(t, b.Points, 9000)
	for i, p := range b.Points {
		require.Equal(t, [3]float64{float64(values[i]), float64(values[9000+i]), float64(values[18000+i])}, p)
	}
}

func TestCompressedFaults(t *testing.T) {
	t.Parallel()
	// A repeat before the start, too much, too little, and streams that end inside an item.
	for _, packed := range []string{"\x00a\xe0\x0e\x01", "\x00a\xe0\x0f\x00", "\x00a\xe0\x0d\x00", "\x00a\xe0\x0e", "\x00a\xe0", "\x05a"} {
		require.ErrorContains(t, failure(t, head+"binary_compressed\n"+encode(uint32(len(packed)), uint32(24))+packed), "does not inflate")
	}
	huge := strings.ReplaceAll(head, "2", "300000000") + "binary_compressed\n"
	for want, sizes := range map[string][]uint32{"is said to inflate": {2, 24}, "cannot inflate": {2, 36e8}, "only 2 follow": {1e9, 36e8}} {
		assert.ErrorContains(t, failure(t, huge+encode(sizes)+"\x00a"), want)
	}
}
