package channels

import (
	"slices"

	"github.com/golattice/go-lattice/cloud"
)

// The codes that LAS gives to noise.
const lowNoise, highNoise = 7, 18

// Vocabulary is what a model says of class codes.
type Vocabulary struct {
	// Named lists the codes that it reads or writes. A model that names noise wants to see it.
	Named []int
	// Survey is set if its codes are those of LAS, so that a cloud's are taken to be as well.
	Survey bool
}

// Noise finds the points that their producer has marked as not to be used.
type Noise struct {
	withheld, classes Field
	low, high         bool
}

// IsLAS reports whether a format has the class codes of LAS.
func IsLAS(format cloud.Format) bool { return format == cloud.LAS || format == cloud.LAZ }

// NoiseOf takes codes 7 and 18 for noise only in a survey, since elsewhere they mean other things:
// to SemanticKITTI, 18 is a truck.
func NoiseOf(c *cloud.Cloud, v Vocabulary) Noise {
	n := Noise{withheld: Optional(c, "withheld")}
	if v.Survey || IsLAS(c.Source.Format) || n.withheld.Present() || Optional(c, "number_of_returns").Present() {
		n.classes = Optional(c, "classification")
		n.low = !slices.Contains(v.Named, lowNoise)
		n.high = !slices.Contains(v.Named, highNoise)
	}
	return n
}

// Possible reports whether any point can be noise.
func (n *Noise) Possible() bool { return n.withheld.Present() || n.classes.Present() }

// Has reports whether point i is withheld or noise.
func (n *Noise) Has(i int) bool {
	if n.withheld.Present() && n.withheld.At(i) > 0 {
		return true
	}
	if !n.classes.Present() {
		return false
	}
	code := n.classes.At(i)
	return n.low && code == lowNoise || n.high && code == highNoise
}
