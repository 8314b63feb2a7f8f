package crs_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/golattice/go-lattice/internal/crs"
)

type point = [3]float64

// scatter gives place three random numbers from 0 to 1 for each point, and adds a few strays.
func scatter(place func(u, v, w float64) point) []point {
	random := rand.New(rand.NewPCG(1, 2))
	points := make([]point, 2000)
	for i := range points {
		points[i] = place(random.Float64(), random.Float64(), random.Float64())
	}
	for _, stray := range []point{{}, {math.NaN()}, {1e7, -1e7, 1e5}, {math.Inf(1)}, {12, 45, -9999}} {
		points[random.IntN(len(points))] = stray
	}
	return points
}

// terrain is a square in metres, with trees on a fifth of it.
func terrain(side, slope, trees float64, to func(east, north, up float64) point) []point {
	return scatter(func(u, v, w float64) point {
		return to(u*side, v*side, min(slope*side, 3000)*(u+v)/2+trees*max(5*w-4, 0))
	})
}

func TestDegreesAreRecognized(t *testing.T) {
	for _, corner := range []point{{-123, 40.6, 100}, {4.9, 52.4, 0}, {286, -33, 900}, {25, 70, 30}} {
		for _, side := range []float64{50, 1000, 5000, 40000} {
			for _, land := range [][2]float64{{0, 0}, {0, 20}, {0.001, 0}, {0.02, 20}, {0.6, 20}} {
				points := terrain(side, land[0], land[1], func(east, north, up float64) point {
					const degree = 111e3
					return point{corner[0] + east/degree/math.Cos(corner[1]*math.Pi/180), corner[1] + north/degree, corner[2] + up}
				})
				assert.Equal(t, crs.Geographic, crs.Guess(points, crs.Projected), "%v %v %v", corner, side, land)
				for i, p := range points {
					points[i] = point{p[1], p[0], p[2]}
				}
				assert.Equal(t, crs.Geographic, crs.Guess(points, 0), "swapped %v %v %v", corner, side, land)
			}
		}
	}
}

func TestARoadInDegreesIsRecognized(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	points := make([]point, 20000)
	for i := range points {
		along := float64(i) * 4e-6
		points[i] = point{4.9 + along, 52.4 + along/2, 1 + 0.03*random.NormFloat64()}
	}
	assert.Equal(t, crs.Geographic, crs.Guess(points, 0))
}

func TestGeocentricIsRecognized(t *testing.T) {
	for _, latitude := range []float64{-90, -33, -0.1, 0, 0.05, 1, 49, 78} {
		for _, longitude := range []float64{0, 85.5, -120} {
			for _, side := range []float64{50, 20000} {
				points := terrain(side, 0.3, 20, func(east, north, up float64) point {
					const a, e2 = 6378137, 0.00669438
					sinLat, cosLat := math.Sincos(latitude*math.Pi/180 + north/a)
					sinLon, cosLon := math.Sincos(longitude*math.Pi/180 + east/a)
					n := a / math.Sqrt(1-e2*sinLat*sinLat)
					return point{(n + up) * cosLat * cosLon, (n + up) * cosLat * sinLon, (n*(1-e2) + up) * sinLat}
				})
				assert.Equal(t, crs.Geocentric, crs.Guess(points, 0), "%v %v %v", latitude, longitude, side)
			}
		}
	}
}

func TestLengthsAreLeftAlone(t *testing.T) {
	round := func(radius, turn, z float64) point {
		return point{radius * math.Cos(2*math.Pi*turn), radius * math.Sin(2*math.Pi*turn), z}
	}
	shapes := map[string]func(u, v, w float64) point{
		"street":      func(u, v, w float64) point { return round(3+60*u*u, v, 3*w*w-1.7) },
		"room":        func(u, v, w float64) point { return point{2 * u, 1.5 * v, 1 + 2*w} },
		"object":      func(u, v, w float64) point { return point{u, v, w} },
		"small":       func(u, v, w float64) point { return point{u / 10, v / 10, w / 10} },
		"pole":        func(u, _, w float64) point { return round(0.05, u, 12*w) },
		"tapered":     func(u, _, w float64) point { return round(0.2-0.1*w, u, 12*w) },
		"tree":        func(u, v, w float64) point { return round(0.2+3*v*max(w-0.4, 0), u, 25*w) },
		"facade":      func(u, v, w float64) point { return point{60 * u, 0.02 * v, 30 * w} },
		"narrow wall": func(u, v, w float64) point { return point{0.01 * v, 0.8 * u, 20 * w} },
		"plumb line":  func(_, _, w float64) point { return point{0, 0, 9 * w} },
		"hillside":    func(u, v, w float64) point { return point{500 * u, 500 * v, 300*v + 20*w} },
		"forest":      func(u, v, w float64) point { return point{50 * u, 50 * v, 50 * w} },
	}
	for name, shape := range shapes {
		for _, at := range []point{{}, {12, 45, -2}, {12, 45, 300}, {5e5, 6.358e6, 100}, {5e5, 6.37e6, 0}, {3.5e6, 5.33e6, 500}} {
			points := scatter(func(u, v, w float64) point {
				p := shape(u, v, w)
				return point{at[0] + p[0], at[1] + p[1], at[2] + p[2]}
			})
			for _, n := range []int{0, 1, 3, 20, 100, len(points)} {
				assert.Zero(t, crs.Guess(points[:n], 0), "%d points of a %s at %v", n, name, at)
			}
		}
	}
}

func TestASolidPostIsNoRegion(t *testing.T) {
	assert.Zero(t, crs.Guess(scatter(func(u, v, w float64) point { return point{12 + u/5, 45 + v/5, 8 * w} }), 0))
}
