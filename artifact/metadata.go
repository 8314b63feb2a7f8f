package artifact

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// CloudUnit is the [Metadata.Unit] of a model that takes each cloud's coordinates as they are.
const CloudUnit = "cloud"

// Metadata says how to feed a model a cloud, and what its output means. Any field can be left out,
// but a model cannot run on a cloud without its voxel size and its features.
type Metadata struct {
	// Unit is that of the lengths here, and the one that clouds are converted to: "m", which is the
	// default, "ft", "us-ft" or [CloudUnit].
	Unit string `json:"unit,omitempty"`
	// VoxelSize is the side of a voxel.
	VoxelSize float64 `json:"voxel_size,omitzero"`
	// VoxelShape, unless it is nil, has what VoxelSize is multiplied by along x, y and z, for voxels that are not cubes.
	VoxelShape []float64 `json:"voxel_shape,omitempty"`
	// Origin is x, y and z of the corner of cell (0,0,0), from which the features x, y and z are
	// measured. With nil it is taken to be 0, 0, 0, and unless the model has ExactCells, a cloud that
	// lies far from there is refused.
	Origin []float64 `json:"origin,omitempty"`
	// FromMinimum puts the origin at each cloud's minimum corner instead, for a model that was trained so.
	FromMinimum bool `json:"from_minimum,omitzero"`
	// Range, unless it is nil, is the least x, y and z from the origin, and then the greatest. Points
	// outside it are left out, and cell (0,0,0) moves to its least corner.
	Range []float64 `json:"range,omitempty"`
	// Corner, unless it is nil, moves cell (0,0,0) that far from the origin, for a model with no Range.
	Corner []float64 `json:"corner,omitempty"`
	// ExactCells finds cells in float64. Otherwise they are found in float32, as in PyTorch, for as far
	// from the origin as float32 can tell them apart.
	ExactCells bool `json:"exact_cells,omitzero"`
	// Features names the input channels, as in "one" or "intensity/1000".
	Features []string `json:"features,omitempty"`
	// Classes has an entry for each output channel.
	Classes []Class `json:"classes,omitempty"`
	// Airborne marks a model that refuses a cloud which is plainly no airborne survey.
	Airborne bool `json:"airborne,omitzero"`
	// Detector is set for a model that gives boxes, and takes the place of all the above. It belongs to package
	// detect, and docs/detection.md defines it.
	Detector json.RawMessage `json:"detector,omitempty"`
	// Int8 is set once the model has been calibrated.
	Int8 *graph.Calibration `json:"int8,omitempty"`
	// Int8For is the [Artifact.Fingerprint] that Int8 holds for. If it is empty, the caller vouches for it.
	Int8For string `json:"int8_for,omitempty"`
	// Int8OnRequest leaves float32 the default precision of a calibrated model.
	Int8OnRequest bool `json:"int8_on_request,omitzero"`
}

// Class is what one output channel of a segmentation model stands for.
type Class struct {
	Name string `json:"name"`
	// ReadFrom lists the label codes that count as this class in a labelled cloud. One class
	// can leave it out, and then gets every code that no other lists.
	ReadFrom []int `json:"read_from,omitempty"`
	// WriteAs is the code that the class is written as. LAS holds none above 255.
	WriteAs int `json:"write_as"`
}

// Clone returns a copy that shares nothing with m but its calibration.
func (m Metadata) Clone() Metadata {
	m.VoxelShape = slices.Clone(m.VoxelShape)
	m.Origin = slices.Clone(m.Origin)
	m.Corner = slices.Clone(m.Corner)
	m.Range = slices.Clone(m.Range)
	m.Features = slices.Clone(m.Features)
	m.Detector = slices.Clone(m.Detector)
	m.Classes = slices.Clone(m.Classes)
	for i := range m.Classes {
		m.Classes[i].ReadFrom = slices.Clone(m.Classes[i].ReadFrom)
	}
	return m
}

// Length returns the model's unit, which for [CloudUnit] is 0.
func (m Metadata) Length() (unit cloud.Unit, err error) {
	if m.Unit == CloudUnit {
		return 0, nil
	}
	if unit.UnmarshalText([]byte(cmp.Or(m.Unit, "m"))) != nil || unit == 0 {
		return 0, fault.New(fault.ErrArgument, "unit %q: choose m, ft, us-ft or %s", m.Unit, CloudUnit)
	}
	return unit, nil
}

// Check reports the first field that makes no sense.
func (m Metadata) Check() error {
	_, errFeatures := channels.Parse(m.Features)
	_, errUnit := m.Length()
	return cmp.Or(m.checkVoxel(), errFeatures, errUnit, m.Int8.Check(), m.checkOrigin(), m.checkRange(), m.checkClasses())
}

// VoxelSides returns those along x, y and z.
func (m Metadata) VoxelSides() [3]float64 {
	sides := [3]float64{1, 1, 1}
	copy(sides[:], m.VoxelShape)
	for axis := range sides {
		sides[axis] *= m.VoxelSize
	}
	return sides
}

func (m Metadata) checkVoxel() error {
	if m.VoxelShape != nil && len(m.VoxelShape) != 3 {
		return fault.New(fault.ErrArgument, "voxel shape %v is not three numbers", m.VoxelShape)
	}
	m.VoxelSize = cmp.Or(m.VoxelSize, 1)
	sides := m.VoxelSides()
	return cmp.Or(op.CheckVoxelSize(m.VoxelSize), op.CheckVoxelSize(sides[0]), op.CheckVoxelSize(sides[1]), op.CheckVoxelSize(sides[2]))
}

func (m Metadata) checkOrigin() error {
	switch {
	case m.Corner != nil && (len(m.Corner) != 3 || !channels.Finite([3]float64(m.Corner))):
		return fault.New(fault.ErrArgument, "corner %v is not three finite numbers", m.Corner)
	case m.Origin == nil:
		return nil
	case len(m.Origin) != 3 || !channels.Finite([3]float64(m.Origin)):
		return fault.New(fault.ErrArgument, "origin %v is not three finite numbers", m.Origin)
	case m.FromMinimum:
		return fault.New(fault.ErrArgument, "the origin cannot be both %v and each cloud's minimum corner", m.Origin)
	}
	return nil
}

func (m Metadata) checkRange() error {
	if m.Range == nil {
		return nil
	}
	valid := len(m.Range) == 6
	for axis := 0; valid && axis < 3; axis++ {
		lo, hi := m.Range[axis], m.Range[3+axis]
		valid = -math.MaxFloat32 <= lo && lo < hi && hi <= math.MaxFloat32
	}
	if !valid {
		return fault.New(fault.ErrArgument, "range %v is not the least x, y and z, and then greater ones", m.Range)
	}
	return nil
}

func (m Metadata) checkClasses() error {
	names, owners := map[string]bool{"": true}, map[int]string{}
	for _, c := range m.Classes {
		if names[c.Name] || c.WriteAs < 0 || int64(c.WriteAs) > math.MaxUint32 {
			return fault.New(fault.ErrArgument, "class %q, written as %d: each needs a name of its own, and a code from 0 to %d",
				c.Name, c.WriteAs, uint32(math.MaxUint32))
		}
		names[c.Name] = true
		for _, code := range c.ReadFrom {
			owners[code] = cmp.Or(owners[code], c.Name)
			if owners[code] != c.Name {
				return fault.New(fault.ErrArgument, "label %d is read as both %q and %q", code, owners[code], c.Name)
			}
		}
	}
	return nil
}
