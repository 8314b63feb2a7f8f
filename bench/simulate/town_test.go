package simulate

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFlatGround(t *testing.T) {
	t.Parallel()
	slant := vec{0, 0.8, -0.6}
	for _, c := range []struct {
		name     string
		ray      ray
		distance float64
		material *material
	}{
		{"road", ray{vec{30, 0, 3}, slant}, 5, &asphalt},
		{"kerb face, 0.06 up", ray{vec{30, 1, 3.06}, slant}, 5, &paving},
		{"pavement", ray{vec{30, 6, 3}, down}, 2.88, &paving},
		{"lawn", ray{vec{-30, -20, 3}, down}, 2.88, &lawn},
	} {
		distance, m := terrain(nil).hit(c.ray)
		assert.InDelta(t, c.distance, distance, 1e-4, c.name)
		assert.Same(t, c.material, m, c.name)
	}
	_, m := terrain(nil).hit(ray{vec{30, 0, 3}, east})
	assert.Nil(t, m)
}

func TestRaysLandOnRollingTerrain(t *testing.T) {
	t.Parallel()
	hills := rollingTerrain(1)
	for y := 0.0; y < 1000; y += 7 {
		r := aim(swathWidth/2, 0, y) // the most slanted ray, on a road
		distance, _ := hills.hit(r)
		p := r.at(distance)
		require.InDelta(t, hills.height(p[0], p[1]), p[2], 1e-3)
		require.Less(t, math.Abs(p[2]), maxRelief)
	}
}

func TestObjectsStayInTheirBlock(t *testing.T) {
	t.Parallel()
	for seed := range uint64(200) {
		for _, o := range layOut(seed, rollingTerrain(seed), -1, 2) {
			inside := o.lo[0] > -blockX && o.hi[0] < 0 && o.lo[1] > 2*blockY && o.hi[1] < 3*blockY && o.hi[2] < skyline
			hasVolume := o.lo[0] < o.hi[0] && o.lo[1] < o.hi[1] && o.lo[2] < o.hi[2]
			require.True(t, inside && hasVolume, "seed %d: %v", seed, o.shape)
		}
	}
}

// townOf has the given objects, and no others, in the four blocks at the origin.
func townOf(objects func(i, j int) []object) *town {
	scene := newTown(0, nil)
	for _, index := range [][2]int{{0, 0}, {-1, 0}, {0, -1}, {-1, -1}} {
		scene.blocks[index] = newBlock(objects(index[0], index[1]), index[0], index[1])
	}
	return scene
}

func TestGridAgreesWithTestingEveryObject(t *testing.T) {
	t.Parallel()
	var all []object
	scene := townOf(func(i, j int) []object {
		solid := slices.DeleteFunc(layOut(3, nil, i, j), func(o object) bool { return o.freePath > 0 })
		all = append(all, solid...)
		return solid
	})
	d := newDice(3, forPulse)
	const reach = 60
	hits := 0
	for range 2000 {
		sin, cos := math.Sincos(d.between(0, 2*math.Pi))
		up, level := math.Sincos(d.between(0, 0.1))
		r := ray{vec{d.between(-3, 3), d.between(-3, 3), 1}, vec{level * cos, level * sin, up}}
		want := span{0, reach}
		for _, o := range all {
			if inside := o.clip(r, want); !inside.empty() {
				want.far = inside.near
			}
		}
		got, m := scene.cast(r, span{0, reach}, d)
		require.InDelta(t, want.far, got, 1e-9)
		if m != nil {
			hits++
		}
	}
	assert.Greater(t, hits, 1000)
}

func TestFoliageThinsRaysExponentially(t *testing.T) {
	t.Parallel()
	// Two free paths thick, across the border between two grid cells.
	crown := object{shape{box, vec{3, 1, 1}, vec{3 + 2*leaves.freePath, 3, 3}}, &leaves}
	scene := newTown(0, nil)
	scene.blocks[[2]int{}] = newBlock([]object{crown}, 0, 0)
	d := newDice(0, forPulse)
	const rays = 20_000
	through := 0.0
	for range rays {
		if _, m := scene.cast(ray{vec{1, 2, 2}, east}, span{0, 20}, d); m == nil {
			through++
		}
	}
	assert.InDelta(t, math.Exp(-2), through/rays, 0.01)
}

func TestForgottenBlocksComeBackTheSame(t *testing.T) {
	t.Parallel()
	scene := newTown(5, nil)
	scene.objectsIn(0, 0)
	first := scene.last
	for i := range maxBlocks {
		scene.objectsIn((i+1)*cellsX, 0)
	}
	scene.objectsIn(0, 0)
	assert.NotSame(t, first, scene.last)
	assert.Equal(t, first, scene.last)
}
