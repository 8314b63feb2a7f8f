package sysmem

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEnforceOnlyLowersTheLimitAndIsUndone(t *testing.T) {
	const own, lower = 4_000_000_000, 1_000_000_000
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(own))
	for limit, want := range map[int64]int64{
		2 * own: own,
		lower:   lower*9/10 - ProgramBytes/2,
		1:       ProgramBytes,
	} {
		undo := Enforce(limit)
		assert.Equal(t, want, debug.SetMemoryLimit(-1))
		undo()
		assert.Equal(t, int64(own), debug.SetMemoryLimit(-1))
	}
}
