// Package ints has arithmetic on whole numbers that Go lacks.
package ints

import "math/bits"

// FloorDiv rounds towards −∞. d is positive, and nearly always a power of two.
func FloorDiv[T int | int64](v, d T) T {
	if d&(d-1) == 0 {
		return v >> (bits.TrailingZeros64(uint64(d)) & 63)
	}
	return v/d - T(One(v%d < 0))
}

// One is 1 if a condition holds, and else 0. It compiles to a flag, so a loop can count what is hard to predict with no branch.
func One(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
