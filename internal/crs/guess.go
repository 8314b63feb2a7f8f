package crs

import (
	"math"
	"slices"
)

// Guess returns Geographic or Geocentric if the points can hardly be anything else, and otherwise 0.
// declared is what their file says. It looks at a sample, and goes by quantiles, so that neither
// the cloud's size nor a few stray points matter.
func Guess(points [][3]float64, declared Kind) Kind {
	var few [glanceSize][3]float64
	if glance := sample(few[:0], points); len(glance) == glanceSize && plainlyLengths(glance) {
		return 0
	}
	var many [sampleSize][3]float64
	picked := sample(many[:0], points)
	switch {
	case len(picked) == 0:
		return 0
	case looksGeocentric(picked, declared):
		return Geocentric
	case looksGeographic(picked, points):
		return Geographic
	}
	return 0
}

const (
	glanceSize = 15
	sampleSize = 256
	// fewestForShape is the number of points that a judgement of shape takes.
	fewestForShape = 64
)

// spread returns the i-th of a sequence of indices below n. Steps of the golden ratio cover a
// cloud evenly, and never fall in with its scan lines.
func spread(i, n int) int {
	place := (float64(i) + 0.5) * (math.Phi - 1)
	return int((place - math.Floor(place)) * float64(n))
}

// sample fills the capacity of dst. It leaves out what scanners write for a missing return: NaN, or all zeros.
func sample(dst, points [][3]float64) [][3]float64 {
	probes := min(len(points), 8*cap(dst))
	for i := 0; i < probes && len(dst) < cap(dst); i++ {
		index := i
		if len(points) > cap(dst) {
			index = spread(i, len(points))
		}
		p := points[index]
		if size := math.Abs(p[0]) + math.Abs(p[1]) + math.Abs(p[2]); size > 0 && size <= math.MaxFloat64 {
			dst = append(dst, p)
		}
	}
	return dst
}

// plainlyLengths lets an ordinary cloud leave after a glance: most of its points are too far
// from each other for degrees, and not on the Earth's surface.
func plainlyLengths(glance [][3]float64) bool {
	votes := 0
	for i, p := range glance {
		q := glance[(i+1)%len(glance)]
		apart := math.Abs(p[0]-q[0])+math.Abs(p[1]-q[1]) > 4*widestDegrees
		if apart && !onEarth(p) {
			votes++
		}
	}
	return 4*votes >= 3*len(glance)
}

// span is the middle of some values, and the range that is left without the outer tenths.
type span struct {
	low, middle, high float64
	// outerWidth leaves out only the outer thirtieths.
	outerWidth float64
}

// endsSharply is true of an even spread, and false of a trunk with its crown around it.
func (s span) endsSharply() bool { return s.outerWidth < 1.5*s.width() }

func (s span) width() float64 { return s.high - s.low }

// spanAlong measures the points in a direction.
func spanAlong(points [][3]float64, direction [3]float64) span {
	var room [sampleSize]float64
	values := room[:len(points)]
	for i, p := range points {
		values[i] = p[0]*direction[0] + p[1]*direction[1] + p[2]*direction[2]
	}
	slices.Sort(values)
	n := len(values)
	return span{values[n/10], values[n/2], values[n-1-n/10], values[n-1-n/30] - values[n/30]}
}

func spans(points [][3]float64) (x, y, z span) {
	x = spanAlong(points, [3]float64{1, 0, 0})
	y = spanAlong(points, [3]float64{0, 1, 0})
	z = spanAlong(points, [3]float64{0, 0, 1})
	return x, y, z
}

// onEarth reports whether a geocentric point is between the deepest trench and the highest summit.
func onEarth(p [3]float64) bool {
	const equatorial, polar, relief = 6378137.0, 6356752.3, 12e3 // WGS 84, in metres
	ratio := math.Sqrt((p[0]*p[0]+p[1]*p[1])/(equatorial*equatorial) + p[2]*p[2]/(polar*polar))
	return math.Abs(ratio-1)*equatorial < relief
}

func looksGeocentric(points [][3]float64, declared Kind) bool {
	const highestSummit = 30e3 // in feet
	on := 0
	for _, p := range points {
		if onEarth(p) {
			on++
		}
	}
	if 2*on <= len(points) {
		return false
	}
	x, y, z := spans(points)
	if math.Abs(z.middle) > highestSummit {
		return true
	}
	// Map coordinates can have the same values as a place on the equator. But there z points north,
	// so a survey is wide in z, and thin in the direction away from the Earth's centre.
	if declared == Projected || len(points) < fewestForShape {
		return false
	}
	const narrowestSurvey = 35 // metres
	radius := math.Hypot(x.middle, y.middle)
	up := spanAlong(points, [3]float64{x.middle / radius, y.middle / radius, 0}).width()
	east := spanAlong(points, [3]float64{-y.middle / radius, x.middle / radius, 0}).width()
	north := z.width()
	return min(east, north) > narrowestSurvey && north > east/4 && up < 0.7*north
}

// Limits on the width of a survey in degrees.
const (
	// narrowDegrees is 2 km. As a length it is 2 cm, and nothing that is scanned is so thin.
	narrowDegrees = 0.02
	// widestDegrees is over 100 km.
	widestDegrees = 1.0
)

// steepest is a ratio of height to width that no mast has. In degrees, it is a slope of 1 in 100.
const steepest = 1000

// looksGeographic judges by points, which are a sample of all.
func looksGeographic(points, all [][3]float64) bool {
	const fewest = 8
	if len(points) < fewest {
		return false
	}
	x, y, z := spans(points)
	width := max(x.width(), y.width())
	if width == 0 || width > widestDegrees || !isLonLat(x.middle, y.middle) && !isLonLat(y.middle, x.middle) {
		return false
	}
	if z.width() > steepest*width {
		return true
	}
	// An object that is scanned by itself lies near the origin.
	if distance := math.Hypot(x.middle, y.middle); distance < max(2, 10*width) {
		return false
	}
	return width < narrowDegrees || stepsAreSteep(all) || looksLikeRegion(points, x, y, z)
}

func isLonLat(lon, lat float64) bool { return lon >= -180 && lon <= 360 && math.Abs(lat) <= 90 }

// stepsAreSteep reports whether z often changes far more than x and y from one point to the next.
// That shows degrees in a survey of any shape, if its points are in the order of their scan.
func stepsAreSteep(points [][3]float64) bool {
	const roundingError = 1e-9
	pairs, steep := min(len(points)-1, sampleSize), 0
	for i := range pairs {
		at := spread(i, len(points)-1)
		p, q := points[at], points[at+1]
		if run := math.Hypot(p[0]-q[0], p[1]-q[1]); run > roundingError && math.Abs(p[2]-q[2]) > steepest*run {
			steep++
		}
	}
	return pairs >= fewestForShape && 4*steep > pairs
}

// looksLikeRegion tells a wide survey in degrees from a pole or a small object in metres, which
// can have the same bounds. Each of its signs fits some object, so it takes two.
func looksLikeRegion(points [][3]float64, x, y, z span) bool {
	if len(points) < fewestForShape || !x.endsSharply() || !y.endsSharply() || !fillsFootprint(points, x, y) {
		return false
	}
	width := max(x.width(), y.width())
	slender := z.width() > 15*width || z.width() == 0
	aboveSeaLevel := z.low > 20
	surface := stepToNeighbour(points) < 0.2*max(z.width(), width)
	mostlyGround := z.middle-z.low < z.width()/4
	return slender && (aboveSeaLevel || surface || mostlyGround) || surface && aboveSeaLevel
}

// fillsFootprint reports whether each ninth of the footprint has points, unlike that of a hollow trunk or a wall.
func fillsFootprint(points [][3]float64, x, y span) bool {
	if min(x.width(), y.width()) <= max(x.width(), y.width())/5 {
		return false
	}
	third := func(v float64, s span) int { return int(min(max(3*(v-s.low)/s.width(), 0), 2)) }
	var counts [9]int
	for _, p := range points {
		counts[3*third(p[0], x)+third(p[1], y)]++
	}
	return slices.Min(counts[:]) > len(points)/50
}

// stepToNeighbour returns the median difference in z between a point and the nearest in x and y.
// It is small on terrain, and about a third of the height on a pole.
func stepToNeighbour(points [][3]float64) float64 {
	var room [sampleSize]float64
	steps := room[:len(points)]
	for i, p := range points {
		nearest := math.Inf(1)
		for _, q := range points {
			dx, dy := p[0]-q[0], p[1]-q[1]
			if squared := dx*dx + dy*dy; squared > 0 && squared < nearest {
				nearest = squared
				steps[i] = math.Abs(p[2] - q[2])
			}
		}
	}
	slices.Sort(steps)
	return steps[len(steps)/2]
}
