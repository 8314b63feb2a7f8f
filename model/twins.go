package model

import (
	"math"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/channels"
)

// identifier tells a point that two parts repeat, as in the buffer around a tile, from two that lie together.
type identifier struct {
	points     [][3]float64
	attributes []cloud.Attribute
}

func identifierOf(c *cloud.Cloud) identifier {
	id := identifier{points: c.Points}
	for _, name := range []string{"gps_time", "intensity", "return_number", "point_source_id"} {
		if a, err := c.Attribute(name); err == nil {
			id.attributes = append(id.attributes, a)
		}
	}
	return id
}

func (id *identifier) of(point int) int64 {
	hash := channels.HashPlace(id.points[point])
	for i := range id.attributes {
		hash = channels.Mix(hash, math.Float64bits(id.attributes[i].At(point)))
	}
	return int64(hash)
}

// twins finds the points that an earlier part has too. What one part repeats within itself all stays, as it
// would in a single cloud.
type twins map[twinKey]twin

type twinKey struct {
	identity int64
	cell     channels.Cell
}

type twin struct {
	row          int32 // of the first
	part         int32 // the last that had it
	before, here int32 // the most in any earlier part, and those in that one
}

// find returns the row that stands for a point already, or else the next row, which it is to get.
func (all twins) find(part int, identity int64, cell channels.Cell, next int) (row int, found bool) {
	key := twinKey{identity, cell}
	seen, ok := all[key]
	switch {
	case !ok:
		seen = twin{row: int32(next), part: int32(part)}
	case seen.part != int32(part):
		seen = twin{seen.row, int32(part), max(seen.before, seen.here), 0}
	}
	seen.here++
	if all[key] = seen; seen.here <= seen.before {
		return int(seen.row), true
	}
	return next, false
}
