package simulate

import (
	"math"
	"slices"
)

// settler puts things on a landform.
type settler struct {
	builder
	LandscapeOptions
	land  *landform
	plots []plot
}

// plot reaches dx and dy to either side of (x, y).
type plot struct{ x, y, dx, dy float64 }

func (p plot) meets(q plot) bool {
	return math.Abs(p.x-q.x) < p.dx+q.dx && math.Abs(p.y-q.y) < p.dy+q.dy
}

// populate returns the objects of a [Landscape].
func populate(o LandscapeOptions, land *landform) []object {
	s := settler{builder: builder{dice: newDice(o.Seed, forBlock), height: land.height, inward: 1}, LandscapeOptions: o, land: land}
	if o.Channel > 0 {
		s.bridge(o.Side * s.between(0.3, 0.7))
	}
	s.halls()
	s.town()
	tallest := s.between(8, 35)
	crown := 1 + 0.11*tallest // a usual radius
	s.scatter(-math.Log(1-0.98*o.Canopy), math.Pi*(crown*crown), func(x, y float64) { s.forestTree(x, y, tallest*s.between(0.5, 1)) })
	s.scatter(o.Undergrowth/2, 3, s.bush)
	s.scatter(o.Undergrowth/2, 5, s.weedPatch)
	s.scatter(o.Built/20, 7, s.car)
	return s.objects
}

// scatter covers a share of the open ground with things of about that area.
func (s *settler) scatter(share, area float64, put func(x, y float64)) {
	for range int(share * s.Side * s.Side / area) {
		if p := (plot{s.between(0, s.Side), s.between(0, s.Side), 1, 1}); s.isFree(p) {
			put(p.x, p.y)
		}
	}
}

func (s *settler) isFree(p plot) bool {
	inChannel := s.Channel != 0 && math.Abs(p.x-s.land.middle) < p.dx+s.land.halfWidth+s.land.bank
	return !inChannel && !slices.ContainsFunc(s.plots, p.meets)
}

func (s *settler) halls() {
	if s.Hall == 0 {
		return
	}
	s.house(plot{s.Side / 2, s.Side / 2, s.Hall / 2, s.Hall / 2 * s.between(0.6, 1)}, s.byRatio(3, 15), false)
	for range int(min(5*s.Side*s.Side/(s.Hall*s.Hall), 500)) {
		p := plot{s.between(0, s.Side), s.between(0, s.Side), s.Hall / 2 * s.between(0.3, 1), s.Hall / 2 * s.between(0.3, 1)}
		if s.isFree(plot{p.x, p.y, p.dx + 8, p.dy + 8}) {
			s.house(p, s.byRatio(3, 20), s.chance(0.2))
		}
	}
}

func (s *settler) town() {
	size, tallest, pitched := s.between(5, 12), s.byRatio(5, 30), s.Float64()
	for range int(2 * s.Built * s.Side * s.Side / (4 * size * size)) {
		p := plot{s.between(0, s.Side), s.between(0, s.Side), size * s.byRatio(0.4, 2.2), size * s.byRatio(0.4, 1.2)}
		if least, greatest := s.groundUnder(p); !s.isFree(p) || greatest-least > 7 {
			continue
		}
		eaves := s.byRatio(2.5, tallest)
		s.house(p, eaves, s.chance(pitched))
		if s.chance(0.4) { // a wing
			wing := plot{p.x + p.dx*s.between(-0.7, 0.7), p.y + p.dy, p.dx * s.between(0.3, 0.6), p.dy * s.between(0.5, 1.2)}
			s.house(wing, s.between(2.5, eaves), false)
		}
	}
}

func (s *settler) groundUnder(p plot) (least, greatest float64) {
	least, greatest = math.Inf(1), math.Inf(-1)
	for k := range 9 {
		z := s.land.height(p.x+p.dx*float64(k/3-1), p.y+p.dy*float64(k%3-1))
		least, greatest = min(least, z), max(greatest, z)
	}
	return least, greatest
}

// house has its eaves that far above the highest ground under it.
func (s *settler) house(p plot, eaves float64, pitched bool) {
	s.plots = append(s.plots, p)
	least, greatest := s.groundUnder(p)
	s.level = greatest
	s.add(box, &plaster, p.x, p.y, p.dx, p.dy, least-greatest+footing, eaves)
	if pitched {
		s.add(gable, &tiles, p.x, p.y, p.dx+0.3, p.dy+0.4, eaves, eaves+min(p.dy*s.between(0.2, 1.2), 8))
	}
	for s.chance(0.5) { // chimneys, stair heads and vents
		x, y := p.x+p.dx*s.between(-0.6, 0.6), p.y+p.dy*s.between(-0.6, 0.6)
		s.add(box, &plaster, x, y, p.dx*s.between(0.03, 0.3), p.dy*s.between(0.03, 0.3), eaves, eaves+s.between(0.5, 3))
	}
}

func (s *settler) bridge(y float64) {
	l := s.land
	s.level = l.plain(l.middle, y)
	s.add(box, &deck, l.middle, y, l.halfWidth+l.bank*0.8, s.between(2, 7), -0.8, 0.1)
}

func (s *settler) forestTree(x, y, top float64) {
	s.standAt(x, y)
	foliage := &material{class: classHighVegetation, reflectance: 0.33, loss: 0.03, freePath: s.byRatio(0.4, 3)}
	radius, bottom := 1+top*s.between(0.08, 0.22), top*s.between(0.2, 0.6)
	s.add(cylinder, &bark, x, y, 0.2, 0.2, footing, top*0.7)
	s.add(ellipsoid, foliage, x, y, radius*0.7, radius*0.7, bottom, top)
	for range 5 {
		lobe, z := radius*s.between(0.3, 0.6), s.between(bottom, (bottom+2*top)/3)
		s.add(ellipsoid, foliage, x+radius*s.between(-0.7, 0.7), y+radius*s.between(-0.7, 0.7), lobe, lobe, z-lobe, z+lobe)
	}
}
