package simulate

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/golattice/go-lattice/cloud"
)

// LandscapeOptions describes a square for [Landscape]. With only a side and a density it is bare, level ground.
// Lengths are in metres.
type LandscapeOptions struct {
	Seed uint64
	// Side is from 10 to 2,000, and Density, the pulses for each square metre, from 0.01 to 10,000.
	Side, Density float64

	// Slope is the usual rise over run: 1 is 45°. Hills make it vary.
	Slope float64
	// Step cuts the slopes into steps of that height: a few metres make terraces, and more make cliffs.
	Step float64
	// Channel is the depth of a river, which a bridge crosses. A negative one is a dike.
	Channel float64

	// Canopy is the share of the ground that lies under trees, and Undergrowth that under bushes and weeds.
	Canopy, Undergrowth float64
	// Built is about the share that houses cover, up to 0.5.
	Built float64
	// Hall, unless it is 0, is the side of a building with a flat roof, in the middle. Smaller ones stand around it.
	Hall float64

	// NoWalls looks straight down, so that no wall has points.
	NoWalls bool
	// SingleReturn records one echo of each pulse.
	SingleReturn bool
	// StripGap is how far two overlapping flight lines disagree in height.
	StripGap float64
	// LowNoise is the share of the pulses that give a point under the ground. It is not flagged: its class is 1.
	LowNoise float64
}

func (o LandscapeOptions) check() error {
	if pulses := o.Side * o.Side * o.Density; pulses > maxPulses {
		return fmt.Errorf("simulate: Side² × Density is %.0f pulses; it must be at most %d", pulses, maxPulses)
	}
	return errors.Join(
		checkRange("Side", o.Side, 10, 2000), checkRange("Density", o.Density, 0.01, 10_000),
		checkRange("Slope", o.Slope, 0, 2), checkRange("Step", o.Step, 0, 100), checkRange("Channel", o.Channel, -20, 20),
		checkRange("Canopy", o.Canopy, 0, 1), checkRange("Undergrowth", o.Undergrowth, 0, 1),
		checkRange("Built", o.Built, 0, 0.5), checkRange("Hall", o.Hall, 0, o.Side),
		checkRange("StripGap", o.StripGap, -10, 10), checkRange("LowNoise", o.LowNoise, 0, 1),
	)
}

// RandomLandscape draws options from a seed. Over many seeds they cover what is rare in real surveys, and hard to
// classify. Each has up to about 150,000 pulses.
func RandomLandscape(seed uint64) LandscapeOptions {
	d := newDice(seed, forOptions)
	o := LandscapeOptions{Seed: seed, Density: d.byRatio(0.15, 25), Undergrowth: d.between(0, 0.15), Canopy: d.between(0, 0.25)}
	switch seed % 8 {
	case 0: // a town
		o.Slope, o.Built = d.byRatio(0.005, 0.25), d.between(0.15, 0.5)
	case 1, 6, 7: // halls
		o.Slope, o.Built, o.Hall = d.byRatio(0.002, 0.05), d.between(0, 0.1), d.between(10, 100)
		o.Density = min(d.byRatio(0.5, 25), 40_000/(o.Hall*o.Hall))
	case 2: // an open mountainside
		o.Slope, o.Built = d.between(0.3, 1), d.between(0, 0.04)
	case 3: // a forest
		o.Slope, o.Canopy = d.between(0, 0.9), d.between(0.6, 1)
	case 4: // terraces
		o.Slope, o.Step, o.Built = d.between(0.08, 0.5), d.between(1, 5), d.between(0, 0.08)
	case 5: // cliffs, or a quarry
		o.Slope, o.Step, o.Built = d.between(0.15, 0.7), d.between(5, 25), d.between(0, 0.04)
	}
	if o.Slope < 0.3 && o.Hall == 0 && d.chance(0.6) {
		o.Channel = d.between(-7, 9)
	}
	if d.chance(0.4) {
		o.StripGap = d.between(0.1, 0.45)
	}
	if d.chance(0.35) {
		o.LowNoise = d.byRatio(1e-4, 3e-3)
	}
	o.NoWalls, o.SingleReturn = d.chance(0.5), d.chance(0.35)
	o.Side = min(math.Sqrt(150_000/o.Density), 600)
	return o
}

// Landscape simulates an airborne scan of country that [Survey] does not have: mountainsides, terraces, cliffs,
// rivers and bridges, forests and wide flat roofs, and of sensors with faults. x and y run from 0 to the side.
func Landscape(o LandscapeOptions) (*cloud.Cloud, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	f := newFlight(o)
	// Pulses are closer along a scan line than the lines are to each other.
	crowding, jitter := f.between(1, 1.7), f.between(0.2, 1)
	across, along := 1/math.Sqrt(o.Density)/crowding, 1/math.Sqrt(o.Density)*crowding
	out := newRecording[uint16](int(o.Side*o.Side*o.Density), math.MaxUint16)
	for y := 0.0; y < o.Side; y += along {
		for x := across * f.Float64(); x < o.Side; x += across {
			lift, echoes := f.shoot(x+jitter*across*f.Float64(), y+jitter*along*f.Float64())
			out.addPulse(vec{0, 0, lift}, echoes...)
		}
	}
	return out.cloud(), nil
}

// flight is two overlapping lines over a landscape.
type flight struct {
	LandscapeOptions
	dice
	land       *landform
	scene      *town
	target     aimed
	lean       float64 // of the rays from the vertical, in radians
	prefersTop bool    // if it records one echo
	echoes     []echo
}

// aimed is the ground that the current pulse was aimed at. Aiming at it saves searching a steep surface.
type aimed struct{ *material }

// headroom is how far above its target a pulse starts.
const headroom = 80.0

func (a *aimed) hit(ray) (float64, *material) { return headroom, a.material }

func newFlight(o LandscapeOptions) *flight {
	f := &flight{LandscapeOptions: o, dice: newDice(o.Seed, forPulse), land: newLandform(o)}
	objects := populate(o, f.land)
	f.scene = &town{ground: &f.target, layOut: func(int, int) []object { return objects }, blocks: map[[2]int]*block{}}
	f.prefersTop = f.chance(0.3)
	if !o.NoWalls {
		f.lean = f.between(0.05, 0.35)
	}
	return f
}

// shoot returns the echoes of a pulse at a place on the ground, and its flight line's error in height.
func (f *flight) shoot(x, y float64) (lift float64, _ []echo) {
	sin, cos := math.Sincos(f.lean)
	if x > f.Side*f.between(0.25, 0.75) { // the second line
		sin, lift = -sin, f.StripGap
	}
	r := ray{vec{x, y, f.land.height(x, y)}, vec{sin, 0, -cos}}
	r.from = r.at(-headroom)
	f.target.material = f.land.cover(x)
	f.echoes = pulse(f.echoes[:0], f.scene, r, f.dice)
	for i, e := range f.echoes {
		// Those who label surveys count what is this low as ground.
		if e.class == classLowVegetation && e.point[2] < f.land.height(e.point[0], e.point[1])+0.15 {
			f.echoes[i].class = classGround
		}
	}
	if f.chance(f.LowNoise) {
		f.echoes = append(f.echoes, echo{r.at(headroom + f.byRatio(1, 30)), 0, classOther})
	}
	if n := len(f.echoes); f.SingleReturn && n > 1 {
		if !f.prefersTop {
			f.echoes[0] = f.echoes[n-1]
		}
		f.echoes = f.echoes[:1]
	}
	return lift, slices.DeleteFunc(f.echoes, func(e echo) bool {
		return min(e.point[0], e.point[1]) < 0 || max(e.point[0], e.point[1]) >= f.Side
	})
}
