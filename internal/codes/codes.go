// Package codes relates a model's classes to the class codes in a cloud.
package codes

import (
	"math"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/internal/channels"
)

// The codes of LAS for a point that has no class, and for ground.
const neverClassified, unclassified, ground = 0, 1, 2

// Of returns the code that a value of the attribute "classification" stands for, if it is one.
func Of(v float64) (code int, ok bool) {
	return int(v), v == math.Floor(v) && math.Abs(v) <= math.MaxUint32
}

// Vocabulary returns what the classes say of codes.
func Vocabulary(classes []artifact.Class) (v channels.Vocabulary) {
	for _, c := range classes {
		v.Named = append(append(v.Named, c.WriteAs), c.ReadFrom...)
		v.Survey = v.Survey || strings.EqualFold(c.Name, "ground") && slices.Contains(c.ReadFrom, ground)
	}
	return v
}

// Keeper says whether a point that is predicted to be of a class keeps the code that it has.
type Keeper func(code, class int) bool

// Keep keeps the codes in a list.
func Keep(list []int) Keeper {
	return func(code, _ int) bool { return slices.Contains(list, code) }
}

// KeepKnown keeps a LAS code that the classes cannot speak for, such as water, and one that says the same
// as the prediction or more, such as low vegetation.
func KeepKnown(classes []artifact.Class) Keeper {
	owners := map[int]int{}
	for class, c := range classes {
		for _, code := range c.ReadFrom {
			owners[code] = class
		}
	}
	// In the output a code means the class that is written so, whatever is read from it.
	for class, c := range classes {
		owners[c.WriteAs] = class
	}
	const unnamed = -1
	var usual [256]int // those of LAS, without a map's cost for each point
	for code := range usual {
		usual[code] = unnamed
		if owner, named := owners[code]; named {
			usual[code] = owner
		}
	}
	return func(code, class int) bool {
		if code < 0 || code >= len(usual) {
			owner, named := owners[code]
			return !named || owner == class
		}
		return code != neverClassified && code != unclassified && (usual[code] == unnamed || usual[code] == class)
	}
}
