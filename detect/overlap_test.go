package detect_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/detect"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

func flat(x, y, length, width, yaw float64) detect.Box {
	return detect.Box{Center: [3]float64{x, y, 0}, Size: [3]float64{length, width, 1}, Yaw: yaw}
}

// chord returns where the line at x is inside a box, from the four half-planes of its sides.
func chord(b detect.Box, x float64) (lo, hi float64) {
	lo, hi = math.Inf(-1), math.Inf(1)
	for axis, angle := range []float64{b.Yaw, b.Yaw + math.Pi/2} {
		sin, cos := math.Sincos(angle)
		first := b.Center[1] + (-b.Size[axis]/2-(x-b.Center[0])*cos)/sin
		second := b.Center[1] + (b.Size[axis]/2-(x-b.Center[0])*cos)/sin
		lo, hi = max(lo, min(first, second)), min(hi, max(first, second))
	}
	return lo, hi
}

func TestOverlapAgreesWithIntegration(t *testing.T) {
	t.Parallel()
	const slices, reach = 20_000, 3.6
	r, overlapping := kit.Seeded(1), 0
	random := func() detect.Box {
		return flat(3*r.Float64(), 3*r.Float64(), 0.2+4.8*r.Float64(), 0.2+4.8*r.Float64(), 20*r.Float64()-10)
	}
	for range 300 {
		a, b, shared := random(), random(), 0.0
		for i := range slices {
			x := a.Center[0] - reach + 2*reach*(float64(i)+0.5)/slices
			loA, hiA := chord(a, x)
			loB, hiB := chord(b, x)
			shared += max(min(hiA, hiB)-max(loA, loB), 0) * 2 * reach / slices
		}
		want := shared / (a.Size[0]*a.Size[1] + b.Size[0]*b.Size[1] - shared)
		require.InDelta(t, want, detect.Overlap(a, b), 1e-4)
		require.InDelta(t, detect.Overlap(b, a), detect.Overlap(a, b), 1e-12)
		if want > 0 {
			overlapping++
		}
	}
	assert.Greater(t, overlapping, 200)
}

func TestOverlapOfSpecialPairs(t *testing.T) {
	t.Parallel()
	r := kit.Seeded(2)
	for name, c := range map[string]struct {
		b    detect.Box
		want float64
	}{
		"identical":            {flat(0, 0, 4, 2, 0), 1},
		"turned about":         {flat(0, 0, 4, 2, math.Pi), 1},
		"with swapped sides":   {flat(0, 0, 2, 4, math.Pi/2), 1},
		"crossed":              {flat(0, 0, 4, 2, math.Pi/2), 1.0 / 3},
		"slid along its sides": {flat(2, 0, 4, 2, 0), 1.0 / 3},
		"side to side":         {flat(0, 2, 4, 2, 0), 0},
		"corner to corner":     {flat(4, 2, 4, 2, 0), 0},
		"nested":               {flat(0.3, 0.1, 1, 0.5, 0.7), 1.0 / 16},
		"nested in a corner":   {flat(1, 0.5, 2, 1, 0), 0.25},
		"a line":               {flat(0, 0, 4, 0, 0), 0},
		"a point":              {flat(0, 0, 0, 0, 0), 0},
		"nowhere":              {flat(math.NaN(), 0, 4, 2, 0), 0},
	} {
		for range 200 { // anywhere, and any way round
			yaw := 7 * r.Float64()
			move := cloud.NewPose(5e5*r.Float64(), 5e6*r.Float64(), 0, 0, 0, yaw).Transform()
			a, b := flat(0, 0, 4, 2, yaw), c.b
			a.Center, b.Center, b.Yaw = move(a.Center), move(b.Center), b.Yaw+yaw
			require.InDelta(t, c.want, detect.Overlap(a, b), 1e-8, name)
			require.InDelta(t, c.want, detect.Overlap(b, a), 1e-8, name)
		}
	}
	assert.Zero(t, detect.Overlap(detect.Box{}, detect.Box{}))
}

func TestOnlyABoxThatIsKeptSuppresses(t *testing.T) {
	t.Parallel()
	var row []detect.Box
	for i, score := range []float64{0.7, 0.8, 0.9} {
		row = append(row, flat(2*float64(i), 0, 4, 2, 0))
		row[i].Score = score
	}
	assert.Equal(t, []detect.Box{row[2], row[0]}, detect.Suppress(row, 0.3))
	assert.Equal(t, []detect.Box{row[2], row[1], row[0]}, detect.Suppress(row, 0.34))
}
