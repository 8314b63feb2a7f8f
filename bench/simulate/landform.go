package simulate

import "math"

// landform is the ground of a [Landscape].
type landform struct {
	slopeX, slopeY float64
	hills, bumps   terrain // under the steps, and on them
	step           float64
	riser          float64 // the share of a step's width over which it rises

	// A channel runs along y.
	depth, middle, halfWidth, bank float64
	soil                           material
}

func newLandform(o LandscapeOptions) *landform {
	d := newDice(o.Seed, forTerrain)
	waves := func(slope float64, lengths ...float64) (t terrain) {
		for _, length := range lengths {
			sin, cos := math.Sincos(d.between(0, 2*math.Pi))
			k := 2 * math.Pi / (length * d.between(0.7, 1.4))
			t = append(t, wave{slope * d.Float64() / k, k * cos, k * sin, d.between(0, 2*math.Pi)})
		}
		return t
	}
	l := &landform{step: o.Step, riser: d.byRatio(0.03, 0.35), depth: o.Channel, soil: lawn}
	share := d.Float64() // of the slope that turns with the hills
	if o.Step > 0 {
		share *= 0.3 // a hilltop would become a mesa, which cannot be told from a roof
	}
	hilly, steady := share*o.Slope, (1-share*share)*o.Slope
	sin, cos := math.Sincos(d.between(0, 2*math.Pi))
	l.slopeX, l.slopeY = steady*cos, steady*sin
	l.hills = append(waves(1.2*hilly, 350, 200), waves(0.5*hilly, 110, 60)...)
	l.bumps = waves(0.25*o.Slope*d.Float64(), 25, 12, 6, 3)
	l.middle, l.halfWidth = o.Side*d.between(0.3, 0.7), d.between(2, 14)
	l.bank = math.Abs(o.Channel) * d.between(1, 3)
	l.soil.roughness = d.byRatio(0.003, 0.05)
	return l
}

func (l *landform) height(x, y float64) float64 {
	return l.plain(x, y) - l.depth*l.inChannel(x)
}

// plain is the height before the channel was dug.
func (l *landform) plain(x, y float64) float64 {
	z := l.slopeX*x + l.slopeY*y + l.hills.height(x, y)
	if l.step > 0 {
		const level = 0.85 // a tread keeps the rest of the slope
		below := math.Floor(z / l.step)
		z += level * (l.step*(below+min((z/l.step-below)/l.riser, 1)) - z)
	}
	return z + l.bumps.height(x, y)
}

// inChannel goes from 0 at the top of a bank to 1 at its foot.
func (l *landform) inChannel(x float64) float64 {
	if l.depth == 0 {
		return 0
	}
	return min(max(1-(math.Abs(x-l.middle)-l.halfWidth)/l.bank, 0), 1)
}

func (l *landform) cover(x float64) *material {
	if l.depth > 0 && l.inChannel(x) == 1 {
		return &water
	}
	return &l.soil
}
