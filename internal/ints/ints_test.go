package ints

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFloorDivRoundsDown(t *testing.T) {
	t.Parallel()
	for d := 1; d <= 9; d++ {
		for v := -20; v <= 20; v++ {
			assert.Equal(t, int(math.Floor(float64(v)/float64(d))), FloorDiv(v, d), "%d / %d", v, d)
		}
	}
}
