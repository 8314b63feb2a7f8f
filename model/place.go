package model

import (
	"fmt"
	"math"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/fault"
)

// Bounds is the least and the greatest x, y and z of a cloud's finite points, without its noise.
type Bounds struct {
	Min [3]float64 `json:"min"`
	Max [3]float64 `json:"max"`
	// Units are those of the cloud, from [cloud.Cloud.Units].
	Units cloud.Units `json:"units,omitzero"`
}

// extent gathers bounds. With no points they are 0.
type extent struct {
	Bounds
	found bool
}

func (e *extent) include(points [][3]float64, noise channels.Noise) {
	for i := range points {
		if channels.Finite(points[i]) && !noise.Has(i) {
			e.add(&points[i])
		}
	}
}

func (e *extent) add(p *[3]float64) {
	if !e.found {
		e.Min, e.Max, e.found = *p, *p, true
	}
	for axis, v := range p {
		if v < e.Min[axis] {
			e.Min[axis] = v
		} else if v > e.Max[axis] {
			e.Max[axis] = v
		}
	}
}

// inside reports whether b holds all the points, in x and y.
func (e *extent) inside(b Bounds) bool {
	return !e.found || b.Min[0] <= e.Min[0] && e.Max[0] <= b.Max[0] && b.Min[1] <= e.Min[1] && e.Max[1] <= b.Max[1]
}

// placement says how one cloud lies on the model's grid.
type placement struct {
	channels.Grid
	// The cells of a walled grid run from 0 up to its size, as they did in training, and layers clip there.
	walled bool
	size   channels.Cell
	crops  bool // it leaves out the points beyond the walls
	// reach is how far from cell 0 a point can be.
	reach channels.Cell
	notes []string
}

// place needs the least and the greatest corner only if the origin is the minimum.
func (m *Model) place(whole Bounds) *placement {
	s := &m.settings
	p := &placement{Grid: channels.Grid{Voxel: s.VoxelSides(), Exact: s.ExactCells}}
	p.Scale, p.notes = m.convert(whole.Units)
	copy(p.Origin[:], s.Origin)
	copy(p.Corner[:], s.Corner)
	copy(p.Corner[:], s.Range)
	// Nobody has said where the grid lies, and a network may depend on that. A cloud far from 0 was surely shifted.
	assumed := s.Origin == nil && !s.FromMinimum && !s.ExactCells
	for axis, read := range channels.Coordinates(s.Features) {
		p.reach[axis] = channels.WorldReach
		if (read || assumed) && s.Range == nil {
			p.reach[axis] = channels.FloatReach
		}
		if s.FromMinimum {
			p.Origin[axis] = whole.Min[axis] * p.Scale[axis]
			stride := m.totalStride[axis] // every level divides the size, so no point is clipped
			p.size[axis] = (p.CellOf(axis, whole.Max[axis])/stride + 1) * stride
		}
		if s.Range != nil {
			p.size[axis] = m.rangeCells(axis)
		}
	}
	p.crops = s.Range != nil
	p.walled = p.crops || s.FromMinimum
	return p
}

func (m *Model) rangeCells(axis int) int64 {
	s := &m.settings
	return int64(min(math.Round((s.Range[3+axis]-s.Range[axis])/s.VoxelSides()[axis]), math.MaxInt32))
}

func (m *Model) checkRange() error {
	for axis := 0; m.settings.Range != nil && axis < 3; axis++ {
		if cells := m.rangeCells(axis); cells < 1 || cells > frameReach {
			return fault.New(fault.ErrArgument, "range %v: each side must be from 1 to %d voxels", m.settings.Range, frameReach)
		}
	}
	return nil
}

// convert returns the factors that take a cloud's coordinates to the model's unit.
func (m *Model) convert(from cloud.Units) (scale [3]float64, notes []string) {
	scale = channels.Scale(from, m.unit)
	inMetres := channels.Scale(from, cloud.Metre) == [3]float64{1, 1, 1}
	given := m.settings.VoxelSize != m.ownVoxel
	switch {
	case m.unit == 0 && !inMetres:
		notes = append(notes, fmt.Sprintf("the model records no unit, so it takes the cloud's %v, with heights in %v, as they are; "+
			"if it was trained in another, give that with model.WithUnit", from.XY, from.Z))
	case scale == [3]float64{1, 1, 1} || !given:
	case from.XY != 0 && math.Abs(m.settings.VoxelSize*scale[0]/m.ownVoxel-1) < 0.01:
		// The voxel size that was given is the model's own in the cloud's unit: that is the conversion already.
		scale = channels.Scale(from, from.XY)
	default:
		notes = append(notes, fmt.Sprintf("the cloud is converted to the model's unit, %v, and the voxel size of %g is in that unit too",
			m.unit, m.settings.VoxelSize))
	}
	return scale, notes
}

func (p *placement) outside(cell *channels.Cell) bool {
	return min(cell[0], cell[1], cell[2]) < 0 || cell[0] >= p.size[0] || cell[1] >= p.size[1] || cell[2] >= p.size[2]
}

func (p *placement) tooFar(cell *channels.Cell) bool {
	return max(cell[0], -cell[0]) >= p.reach[0] || max(cell[1], -cell[1]) >= p.reach[1] || max(cell[2], -cell[2]) >= p.reach[2]
}

func (p *placement) errTooFar(index int, point [3]float64) error {
	if p.reach == [3]int64{channels.WorldReach, channels.WorldReach, channels.WorldReach} {
		return fault.New(fault.ErrRange, "point %d, at %g, is too far out for any grid of voxel size %g", index, point, p.Voxel[0])
	}
	return fault.New(fault.ErrRange, "point %d, at %.10g, is too far from the model's origin, %.10g, for float32; "+
		"say where training put the origin: at each cloud's corner with model.WithMinimumOrigin, or elsewhere with model.WithOrigin", index, point, p.Origin)
}
