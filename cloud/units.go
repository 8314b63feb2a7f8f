package cloud

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/golattice/go-lattice/internal/crs"
)

// Unit is a unit of length, given as its length in metres. It is 0 if it is not known.
type Unit float64

// The units that have names. A file may have any other.
const (
	Metre  Unit = crs.Metre
	Foot   Unit = crs.Foot
	USFoot Unit = crs.USFoot
)

var unitNames = map[Unit]string{Metre: "m", Foot: "ft", USFoot: "us-ft"}

// String returns "m", "ft" or "us-ft", or else the length in metres.
func (u Unit) String() string {
	return cmp.Or(unitNames[u], strconv.FormatFloat(float64(u), 'g', -1, 64))
}

// MarshalText returns what String does.
func (u Unit) MarshalText() ([]byte, error) { return []byte(u.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (u *Unit) UnmarshalText(text []byte) error {
	if named, ok := unitNamed(string(text)); ok {
		*u = named
		return nil
	}
	length, err := strconv.ParseFloat(string(text), 64)
	if err != nil || !Unit(length).valid() {
		return fmt.Errorf("the unit %q is not m, ft, us-ft or a length in metres", text)
	}
	*u = Unit(length)
	return nil
}

func (u Unit) valid() bool { return u >= 0 && finite(float64(u)) }

func unitNamed(name string) (Unit, bool) {
	for u, own := range unitNames {
		if strings.EqualFold(strings.TrimSpace(name), own) {
			return u, true
		}
	}
	return 0, false
}

// Units are those of a cloud's coordinates. Surveys often have heights in another unit than x and y.
type Units struct{ XY, Z Unit }

func (u Units) completed() Units { return Units{u.XY, cmp.Or(u.Z, u.XY)} }

// ParseUnits reads "XY" or "XY,Z", where each is m, ft or us-ft. Z defaults to XY.
func ParseUnits(text string) (Units, error) {
	horizontal, vertical, both := strings.Cut(text, ",")
	if !both {
		vertical = horizontal
	}
	xy, knownXY := unitNamed(horizontal)
	z, knownZ := unitNamed(vertical)
	if !knownXY || !knownZ {
		return Units{}, fmt.Errorf("the units %q are not m, ft or us-ft, or a pair for XY and Z such as m,ft", text)
	}
	return Units{xy, z}, nil
}

// WithUnits says that the coordinates are lengths in these units, whatever the file says, and
// whatever they look like. It applies to every format, and changes no coordinate. A unit that
// is 0 is left to the file, but Z follows XY.
func WithUnits(u Units) ReadOption { return func(c *readConfig) { c.units = u } }

// ErrNotProjected marks coordinates that are degrees, or measured from the Earth's centre.
var ErrNotProjected = errors.New("the cloud is not projected")

// Units returns the units of the coordinates. They are those of Source.Units, with z in the
// unit of x and y unless it has its own. A unit that nothing gives is 0.
//
// It is [ErrNotProjected] if the file's coordinate system, or else a sample of the points, shows
// that the coordinates are geographic or geocentric. It is [ErrAmbiguous] if the file has a system
// whose units cannot be told. Neither applies once [WithUnits] has given the unit of x and y, or
// the program has changed it in Source.Units.
func (c *Cloud) Units() (Units, error) {
	if c == nil {
		return Units{}, c.check()
	}
	s := &c.Source
	units := s.Units.completed()
	if !units.XY.valid() || !units.Z.valid() {
		return Units{}, fmt.Errorf("the units %v and %v are not both lengths in metres", units.XY, units.Z)
	}
	if units.XY != 0 && (s.unitsGiven || s.Units != unitsOf(s.system)) {
		return units, nil
	}
	if s.system.Kind == crs.Geographic || s.system.Kind == crs.Geocentric {
		return Units{}, notProjected("its coordinate system says that", s.system.Kind)
	}
	if kind := crs.Guess(c.Points, s.system.Kind); kind != 0 {
		return Units{}, notProjected("its points show that", kind)
	}
	if doubt := s.system.Doubt(); doubt != "" {
		return Units{}, fmt.Errorf("%w: %s; give the units with cloud.WithUnits", ErrAmbiguous, doubt)
	}
	return units, nil
}

func notProjected(evidence string, kind crs.Kind) error {
	what := "x and y are degrees of longitude and latitude"
	if kind == crs.Geocentric {
		what = "the coordinates are geocentric, so z is not up"
	}
	return fmt.Errorf("%w: %s %s; project it first, as to UTM with PDAL or QGIS, "+
		"or if it is projected, give its units with cloud.WithUnits", ErrNotProjected, evidence, what)
}

func unitsOf(system crs.System) Units { return Units{Unit(system.XY), Unit(system.Z)} }

// forHeader returns the units as a pointfile.View has them.
func (u Units) forHeader() string {
	xy := cmp.Or(u.XY, Metre)
	if z := cmp.Or(u.Z, xy); xy != Metre || z != Metre {
		return fmt.Sprint(xy, " ", z)
	}
	return ""
}

// withUnits returns s with the units of its file's system, or else of its header, unless others are given.
func (s Source) withUnits(system crs.System, given Units) Source {
	var noted Units
	xy, z, _ := strings.Cut(s.view.Units, " ")
	if system == (crs.System{}) && noted.XY.UnmarshalText([]byte(xy)) == nil && noted.Z.UnmarshalText([]byte(z)) == nil {
		system = crs.System{XY: float64(noted.XY), Z: float64(noted.Z)}
	}
	s.system = system
	s.unitsGiven = given.XY != 0
	s.Units = Units{
		XY: cmp.Or(given.XY, Unit(system.XY)),
		Z:  cmp.Or(given.Z, given.XY, Unit(system.Z)),
	}
	return s
}
