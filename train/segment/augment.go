package segment

import (
	"math"
	"math/rand/v2"
)

// Augmentation says how each crop is changed at random. The zero value changes nothing, beyond
// shifting the grid.
type Augmentation struct {
	// Turn rotates it about z by any angle, and mirrors it half of the time.
	Turn bool `json:"turn"`
	// Scale resizes it by a factor from 1/(1+Scale) to 1+Scale, and its height by another.
	Scale float64 `json:"scale"`
	// Stretch makes it taller as well, by a factor of up to 1+Stretch, which steepens its roofs.
	Stretch float64 `json:"stretch"`
	// Tilt shears it by a slope of up to this much.
	Tilt float64 `json:"tilt"`
	// Thin leaves out a share of its points, up to this, from 0 to below 1.
	Thin float64 `json:"thin"`
	// Noise moves each point, with a standard deviation of up to this many voxels.
	Noise float64 `json:"noise"`
	// HideReturns is the chance that each of its points counts as the only return of its pulse. In half
	// of those crops, a pulse keeps only its last or its first.
	HideReturns float64 `json:"hide_returns"`
	// Bend lays it over hills, whose slopes are up to this.
	Bend float64 `json:"bend,omitzero"`
	// Flaws is the chance of each of two faults: stray points under the ground, and two flight lines that
	// disagree in height by up to two voxels.
	Flaws float64 `json:"flaws,omitzero"`
}

// change is what is done to one crop. Its lengths are in the model's unit.
type change struct {
	*rand.Rand
	linear       [3][3]float64
	keep, noise  float64
	hidesReturns bool
	echo         uint32 // that a point must be, unless it is 0

	hill, wave, phase     float64 // a sine along x
	stripGap, overlapFrom float64 // in y
	strays                float64
	voxel                 float64
}

func (a Augmentation) draw(r *rand.Rand, voxel float64) *change {
	within := func(limit float64) float64 { return (2*r.Float64() - 1) * limit }
	mostlySmall := func() float64 { return math.Pow(r.Float64(), 2) } // most crops stay near what is real
	sin, cos, mirror := 0.0, 1.0, 1.0
	if a.Turn {
		sin, cos = math.Sincos(within(math.Pi))
		mirror = math.Copysign(1, within(1))
	}
	wide, tall := math.Pow(1+a.Scale, within(1)), math.Pow(1+a.Scale, within(1))
	tall *= math.Pow(1+a.Stretch, mostlySmall())
	steep := a.Tilt * mostlySmall()
	c := &change{Rand: r, voxel: voxel}
	c.linear = [3][3]float64{{wide * cos * mirror, -wide * sin * mirror, 0}, {wide * sin, wide * cos, 0}, {within(steep), within(steep), tall}}
	c.keep, c.noise = math.Pow(1-a.Thin, mostlySmall()), a.Noise*voxel*r.Float64()
	if c.hidesReturns = r.Float64() < a.HideReturns; c.hidesReturns {
		c.echo = []uint32{0, 0, 0, lastEcho, lastEcho, firstEcho}[r.IntN(6)]
	}
	const shortest, longest = 250, 2000 // of the hills, in voxels
	c.wave = 2 * math.Pi / (voxel * shortest * math.Pow(longest/shortest, r.Float64()))
	c.hill, c.phase = a.Bend*mostlySmall()*r.Float64()/c.wave, within(math.Pi)
	if r.Float64() < a.Flaws {
		c.stripGap, c.overlapFrom = within(2*voxel), -100*voxel*r.Float64()
	}
	if r.Float64() < a.Flaws {
		c.strays = 0.002 * mostlySmall()
	}
	return c
}

// move takes a point from the crop's middle. One that it makes a stray has no label any more.
func (c *change) move(from [3]float64) (p [3]float64, isStray bool) {
	for axis, row := range &c.linear {
		p[axis] = row[0]*from[0] + row[1]*from[1] + row[2]*from[2]
		if c.noise > 0 {
			p[axis] += c.noise * c.NormFloat64()
		}
	}
	if c.hill > 0 {
		p[2] += c.hill * math.Sin(c.wave*p[0]+c.phase)
	}
	if c.stripGap != 0 && p[1] > c.overlapFrom && c.IntN(2) == 0 {
		p[2] += c.stripGap
	}
	if isStray = c.strays > 0 && c.Float64() < c.strays; isStray {
		p[2] -= c.voxel * 5 * math.Pow(30, c.Float64())
	}
	return p, isStray
}
