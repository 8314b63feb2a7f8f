package hashmap

import "math/bits"

// filter is a Bloom filter that keeps all the bits of a key in one word, so
// that a test costs one load.
type filter struct {
	words []uint64
	shift uint
}

const (
	keysPerWord = 4
	maskBits    = 10
	batch       = 256                // keys that are sifted at once, so that a place is a byte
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

// locate serves any key, but favours a cell's [Hash]. Undoing the hash's last product leaves z in
// the low bits. Without three of those, cells above one another share a word, and so a cache miss.
func (f filter) locate(key int64) (word *uint64, mask uint64) {
	column := uint64(key) * fnvInverse >> 3
	return &f.words[column*golden>>(f.shift&63)], masks[uint64(key)*golden>>(64-maskBits)]
}

func (f filter) add(keys ...int64) {
	for _, key := range keys {
		word, mask := f.locate(key)
		*word |= mask
	}
}

// sift lists the places of the keys that may have been added, among at most a batch.
// It has no branch on what it loads, so that many cache misses are in flight at once.
//
//go:noinline
func (f filter) sift(places *[batch]uint8, keys []int64) (n int) {
	for i, key := range keys {
		word, mask := f.locate(key)
		places[uint8(n)] = uint8(i)
		passes := 0
		if mask&^*word == 0 {
			passes = 1
		}
		n += passes
	}
	return n
}
