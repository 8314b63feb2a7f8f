package survey

import "math"

// box is the least x and y of some points, and the greatest.
type box struct {
	Min [2]float64 `json:"min"`
	Max [2]float64 `json:"max"`
}

// empty holds nothing, and can be stored as JSON, which has no infinity.
var empty = box{[2]float64{math.MaxFloat64, math.MaxFloat64}, [2]float64{-math.MaxFloat64, -math.MaxFloat64}}

func at(x, y float64) box { return box{[2]float64{x, y}, [2]float64{x, y}} }

// usable is false of an empty box, and of one that no points could give.
func (b box) usable() bool {
	const far = 1e300
	return -far < b.Min[0] && b.Min[0] <= b.Max[0] && b.Max[0] < far && -far < b.Min[1] && b.Min[1] <= b.Max[1] && b.Max[1] < far
}

func (b box) meets(other box) bool {
	return b.Min[0] <= other.Max[0] && other.Min[0] <= b.Max[0] && b.Min[1] <= other.Max[1] && other.Min[1] <= b.Max[1]
}

func (b box) holds(other box) bool { return b.hull(other) == b }

func (b box) hull(other box) box {
	for axis := range b.Min {
		b.Min[axis], b.Max[axis] = min(b.Min[axis], other.Min[axis]), max(b.Max[axis], other.Max[axis])
	}
	return b
}

func (b box) cut(other box) box {
	if !b.meets(other) {
		return empty
	}
	for axis := range b.Min {
		b.Min[axis], b.Max[axis] = max(b.Min[axis], other.Min[axis]), min(b.Max[axis], other.Max[axis])
	}
	return b
}

func (b box) grown(by float64) box {
	return box{[2]float64{b.Min[0] - by, b.Min[1] - by}, [2]float64{b.Max[0] + by, b.Max[1] + by}}
}

func (b box) length(axis int) float64 { return max(b.Max[axis]-b.Min[axis], 0) }

func (b box) middle(axis int) float64 { return b.Min[axis]/2 + b.Max[axis]/2 }

func (b box) area() float64 { return b.length(0) * b.length(1) }

func (b box) longerAxis() int {
	if b.length(1) > b.length(0) {
		return 1
	}
	return 0
}

// overlap returns the share of the smaller box that the other covers.
func (b box) overlap(other box) float64 {
	both := b.cut(other).area()
	if both == 0 {
		return 0
	}
	return both / min(b.area(), other.area())
}
