package channels

import "math"

// HashPlace is the same for a point in two files, although each rounds it with a scale and an offset of its own.
func HashPlace(p [3]float64) (hash uint64) {
	// The quarter keeps the multiples of any usual scale away from the ends of a step.
	const steps, quarter = 1e4, 0.25
	for _, v := range p {
		hash = Mix(hash, math.Float64bits(math.Floor(float64(v*steps)+quarter)))
	}
	return hash
}

// Mix adds a word to a hash.
func Mix(hash, word uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	hash = (hash ^ word ^ word>>32) * odd
	return (hash ^ hash>>29) * odd
}
