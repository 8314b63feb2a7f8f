package detector

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/backend/detection"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// The limits of the settings.
const (
	MaxSide   = 1 << 20                  // voxels along an axis
	CellBits  = 64 - detection.PointBits // it takes no more to number them all
	MaxSweeps = 100
)

// Parse reads and checks the JSON of the settings.
func Parse(text []byte) (s Settings, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields() // a misspelt key must not pass for a default
	if err := decoder.Decode(&s); err != nil {
		return s, invalid("%v", err)
	}
	return s, s.Check()
}

func invalid(format string, values ...any) error {
	return fault.New(fault.ErrArgument, format, values...)
}

func finite(values ...float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return !(math.Abs(v) <= math.MaxFloat32) })
}

// Check reports the first setting that makes no sense.
func (s Settings) Check() error {
	if len(s.Classes) == 0 || len(s.Heads) == 0 {
		return invalid("a detector needs a class and a head")
	}
	for i, name := range s.Classes {
		if name == "" || slices.Index(s.Classes, name) != i {
			return invalid("class %q: each needs a name of its own", name)
		}
	}
	return cmp.Or(s.Input.Check(), s.Sensor.check(s.Input), s.checkHeads(), s.Boxes.check(len(s.Classes)))
}

// Check is that of [Settings], for the input alone.
func (in Input) Check() error {
	for axis, cells := range in.Grid() {
		if !finite(in.Range[:]...) || !(in.VoxelSize[axis] > 0) || cells < 1 || cells > MaxSide || in.SpatialRange[axis] < cells {
			return invalid("the range %v in voxels of %v must have from 1 to %d along each axis", in.Range, in.VoxelSize, MaxSide)
		}
	}
	if grid := in.Grid(); grid[0]*grid[1]*grid[2] > 1<<CellBits {
		return invalid("the range has %v voxels along x, y and z, and at most %d in all are possible", grid, 1<<CellBits)
	}
	for _, group := range in.Pillars {
		if err := op.OneOf("group of columns", group, Position, Attributes, FromMean, FromCenter, Distance); err != nil {
			return err
		}
	}
	switch {
	case in.PointsInVoxel < 0 || in.MaxVoxels < 0:
		return invalid("a cap on points or voxels must not be negative")
	case in.Sweeps < 1 || in.Sweeps > MaxSweeps:
		return invalid("%d sweeps: there can be from 1 to %d", in.Sweeps, MaxSweeps)
	}
	return cmp.Or(checkFeatures(in.Features), checkScale(in.IntensityScale))
}

func checkFeatures(names []string) error {
	if len(names) < 3 || !slices.Equal(names[:3], []string{"x", "y", "z"}) || slices.Contains(names, "") {
		return invalid("the features %q must start with x, y and z, and each needs a name", names)
	}
	return nil
}

func checkScale(scale float64) error {
	if scale < 0 || !finite(scale) {
		return invalid("an intensity scale of %g: it must be positive", scale)
	}
	return nil
}

func (s Sensor) check(in Input) error {
	beyondTurn := func(angle float64) bool { return math.Abs(angle) > 2*math.Pi+0.01 }
	switch {
	case !finite(s.Pose[:]...) || slices.ContainsFunc(s.Pose[3:], beyondTurn):
		return invalid("the sensor's pose %v must be finite, with its angles in radians", s.Pose)
	case s.Features == nil:
		return checkScale(s.IntensityScale)
	case len(s.Features) != len(in.Features):
		return invalid("the detector takes %s, so it needs %d features, not %d", strings.Join(in.Features, ","), len(in.Features), len(s.Features))
	}
	return cmp.Or(checkFeatures(s.Features), checkScale(s.IntensityScale))
}

func (s Settings) checkHeads() error {
	noClass := func(label int) bool { return label < 0 || label >= len(s.Classes) }
	for i, h := range s.Heads {
		switch {
		case len(h.Labels) == 0 || slices.ContainsFunc(h.Labels, noClass):
			return invalid("head %d has the labels %v, and there are %d classes", i, h.Labels, len(s.Classes))
		case len(h.Anchors) == 0 && (s.Boxes.Stride < 1 || s.Boxes.Best < 1):
			return invalid("head %d predicts centres, which needs a stride and a number of boxes", i)
		}
	}
	return nil
}

func (b Boxes) check(classes int) error {
	switch {
	case !(b.MinScore >= 0 && b.MinScore <= 1):
		return invalid("a least score of %g: it must be from 0 to 1", b.MinScore)
	case b.Rectifiers != nil && len(b.Rectifiers) != classes:
		return invalid("there are %d rectifiers for %d classes", len(b.Rectifiers), classes)
	case len(b.Suppression) != 1 && (b.Within != EachClass || len(b.Suppression) != classes):
		return invalid("there are %d settings of suppression: give one, or one for each of the %d classes", len(b.Suppression), classes)
	}
	for _, s := range b.Suppression {
		if !(s.Overlap >= 0) || s.Before < 0 || s.After < 0 {
			return invalid("the settings of suppression must not be negative")
		}
	}
	return op.OneOf("scope", b.Within, All, EachHead, EachClass)
}
