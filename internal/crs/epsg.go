package crs

import (
	"fmt"
	"sort"
)

// epsgRun is consecutive codes of systems that are alike. xy and z are the codes of their units.
type epsgRun struct {
	first, last int32
	kind        Kind
	xy, z       uint16
}

// unitOf returns the length of the unit with an EPSG code, or 0.
func unitOf(code int) float64 { return length(unitLengths[code]) }

// lookUp returns the system with an EPSG code, or none.
func lookUp(code int) System {
	i := sort.Search(len(epsgRuns), func(i int) bool { return int(epsgRuns[i].last) >= code })
	if i == len(epsgRuns) || int(epsgRuns[i].first) > code {
		return System{}
	}
	run := epsgRuns[i]
	return System{Kind: run.kind, XY: unitOf(int(run.xy)), Z: unitOf(int(run.z))}
}

func unknownCode(code int) string {
	return fmt.Sprintf("the unit of the coordinate system EPSG:%d is not known", code)
}

// fromCode is lookUp for a code that the file relies on.
func fromCode(code int) System {
	if s := lookUp(code); s != (System{}) {
		return s
	}
	return Doubtful(unknownCode(code))
}

// fromVerticalCode is fromCode for heights. A system with three axes stands for its third.
func fromVerticalCode(code int) System {
	if z := lookUp(code).Z; z != 0 {
		return System{Z: z}
	}
	return System{doubtZ: unknownCode(code)}
}
