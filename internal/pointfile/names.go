package pointfile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// spellings lists each common name, and then what else tools call it, as squeeze leaves that.
var spellings = [][]string{
	{"x", "easting", "east", "posx", "positionx", "pointx", "points0", "xcoord", "xcoordinate", "coordx"},
	{"y", "northing", "north", "posy", "positiony", "pointy", "points1", "ycoord", "ycoordinate", "coordy"},
	{"z", "elevation", "elev", "height", "altitude", "posz", "positionz", "pointz", "points2", "zcoord", "zcoordinate", "coordz"},
	{"intensity", "i", "intensities", "remission"},
	{"classification", "class", "label", "labels"},
	{"return_number", "returnnum", "returnno"},
	{"number_of_returns", "numreturns", "numberofreturn"},
	{"gps_time"},
	{"red", "r", "diffusered"}, {"green", "g", "diffusegreen"}, {"blue", "b", "diffuseblue"}, {"alpha"},
	{"nir", "infrared"},
	{"normal_x", "nx"}, {"normal_y", "ny"}, {"normal_z", "nz"},
	{"scan_angle"}, {"scan_angle_rank"}, {"scan_direction_flag"}, {"edge_of_flight_line", "flightlineedge"},
	{"user_data"}, {"point_source_id", "ptsrcid"}, {"key_point"}, {"scanner_channel", "scanchannel"},
}

var (
	unit      = regexp.MustCompile(`\s*[(\[][^()\[\]]*[)\]]$`)
	separator = strings.NewReplacer("_", "", " ", "", "-", "", ".", "", ":", "")
)

// plain is a name in lower case, with underscores for blanks, and without the prefix that
// CloudCompare gives a PLY property.
func plain(name string) string {
	if utf8.ValidString(name) { // ToLower would replace other bytes
		name = strings.ToLower(name)
	}
	name = strings.Join(strings.Fields(name), "_")
	if rest, ok := strings.CutPrefix(name, "scalar_"); ok && rest != "" {
		return rest
	}
	return name
}

// squeeze also drops separators, and a unit in brackets.
func squeeze(name string) string {
	return separator.Replace(unit.ReplaceAllString(plain(strings.ToLower(name)), ""))
}

// bestMatch returns the name that is the earliest of the spellings, or -1.
func bestMatch(names, squeezed, spellings []string) int {
	if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, spellings[0]) }); i >= 0 {
		return i
	}
	for _, spelling := range spellings {
		if i := slices.Index(squeezed, separator.Replace(spelling)); i >= 0 {
			return i
		}
	}
	return -1
}

func squeezeAll(names []string) []string {
	squeezed := make([]string, len(names))
	for i, name := range names {
		squeezed[i] = squeeze(name)
	}
	return squeezed
}

// FindCoordinates returns where x, y and z are among the names of a file's columns. If one
// is absent it returns the name of that one.
func FindCoordinates(names []string) (xyz [3]int, missing string) {
	squeezed := squeezeAll(names)
	for axis := 2; axis >= 0; axis-- {
		if xyz[axis] = bestMatch(names, squeezed, spellings[axis]); xyz[axis] < 0 {
			missing = spellings[axis][0]
		}
	}
	return xyz, missing
}

// CommonNames returns the name that each attribute has in every format. No two are the
// same, and none is x, y or z. Only numbers get a common name, so that nothing takes a column of
// words for classes, or writes classes over it.
func CommonNames(attributes []Declaration) []string {
	own, names := make([]string, len(attributes)), make([]string, len(attributes))
	for i, a := range attributes {
		if a.Type.IsNumber() {
			own[i] = a.Name
		}
	}
	squeezed, taken := squeezeAll(own), map[string]int{"x": 1, "y": 1, "z": 1}
	// A lone "r" or "b" is more likely a range or a batch than a colour.
	initials := []string{"r", "g", "b"}
	coloured := !slices.ContainsFunc(initials, func(initial string) bool { return !slices.Contains(squeezed, initial) })
	for _, list := range spellings[3:] {
		if !coloured {
			list = slices.DeleteFunc(slices.Clone(list), func(spelling string) bool { return slices.Contains(initials, spelling) })
		}
		if i := bestMatch(own, squeezed, list); i >= 0 {
			names[i], taken[list[0]] = list[0], 1
		}
	}
	for i, a := range attributes {
		if names[i] != "" {
			continue
		}
		name := cmp.Or(plain(a.Name), "unnamed")
		if !a.Type.IsNumber() && slices.ContainsFunc(spellings, func(list []string) bool { return list[0] == name }) {
			name += "_text"
		}
		for names[i] = name; taken[names[i]] > 0; taken[name]++ {
			names[i] = fmt.Sprint(name, "_", taken[name])
		}
		taken[names[i]] = 1
	}
	return names
}
