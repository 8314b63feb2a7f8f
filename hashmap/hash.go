// Package hashmap owns the coordinate hash (sphash) and the table that finds a
// row by its key on the CPU.
//
// The table is a Swiss table, in shards, behind a small bit filter.
// Most neighbours of a LiDAR voxel are empty, so most lookups miss; the filter,
// at two to four bytes a key, stays in cache and turns nearly all of those away.
//
// Different cells can share a hash. Code that needs exact neighbours must
// compare the cell of each hit, as the kernel map builders do.
package hashmap

import "slices"

const (
	fnvOffset uint64 = 0xCBF29CE484222325
	fnvPrime  uint64 = 0x100000001B3
	// fnvInverse times fnvPrime is 1, as uint64 wraps.
	fnvInverse uint64 = 0xCE965057AFF6957B
)

// Hash returns the sphash of a cell (batch, x, y, z), as torch-lattice computes
// it: 64-bit FNV-1a with one round for each 32-bit word, and no final fold.
func Hash(cell [4]int32) int64 {
	return hashWords(cell[0], cell[1], cell[2], cell[3])
}

// AppendHashes appends the [Hash] of each cell, moved by offset, to dst.
// Coordinates wrap around as int32, and the batch is not moved.
func AppendHashes(dst []int64, cells [][4]int32, offset [3]int32) []int64 {
	dx, dy, dz := offset[0], offset[1], offset[2]
	first := len(dst)
	dst = slices.Grow(dst, len(cells))[:first+len(cells)]
	hashes := dst[first:][:len(cells)]
	for i := range cells {
		c := &cells[i]
		hashes[i] = hashWords(c[0], c[1]+dx, c[2]+dy, c[3]+dz)
	}
	return dst
}

func hashWords(b, x, y, z int32) int64 {
	h := (fnvOffset ^ uint64(uint32(b))) * fnvPrime
	h = (h ^ uint64(uint32(x))) * fnvPrime
	h = (h ^ uint64(uint32(y))) * fnvPrime
	return int64((h ^ uint64(uint32(z))) * fnvPrime)
}
