package hashmap

import (
	"math/bits"
	"slices"

	"github.com/golattice/go-lattice/internal/ints"
)

// filter is a Bloom filter that keeps all the bits of a key in one word, so
// that a test costs one load.
type filter struct {
	words []uint64
	shift uint
}

const (
	keysPerWord = 4
	maskBits    = 10
	batch       = 64                 // keys that are sifted at once
	golden      = 0x9E3779B97F4A7C15 // the top bits of a product with it are well mixed
)

func newFilter(keys int) filter {
	logWords := max(1, bits.Len(uint(keys/keysPerWord)))
	return filter{make([]uint64, 1<<logWords), uint(64 - logWords)}
}

func (f filter) capacity() int { return keysPerWord * len(f.words) }

// masks has the sets of up to four bits that a key can get. Loading one is cheaper than making it.
var masks = func() (all [1 << maskBits]uint64) {
	state := uint64(1)
	for i := range all {
		for range 4 {
			state = state*golden + 1
			all[i] |= 1 << (state >> 58)
		}
	}
	return all
}()

// wordOf serves any key, but favours a cell's [Hash]. Undoing the hash's last product leaves z in
// the low bits. Without three of those, cells above one another share a word, and so a cache miss.
func (f filter) wordOf(key int64) uint64 {
	column := uint64(key) * fnvInverse >> 3
	return column * golden >> (f.shift & 63)
}

func maskOf(key int64) uint64 { return masks[uint64(key)*golden>>(64-maskBits)] }

func (f filter) add(keys []int64) {
	for _, key := range keys {
		f.words[f.wordOf(key)] |= maskOf(key)
	}
}

// sift returns a bit for each of at most a batch of keys, which is set if it may have been added.
// It has no branch on what it loads, so many cache misses are in flight at once.
//
//go:noinline
func (f filter) sift(keys []int64) (passed uint64) {
	for _, key := range slices.Backward(keys) {
		passed = 2*passed + uint64(ints.One(maskOf(key)&^f.words[f.wordOf(key)] == 0))
	}
	return passed
}
