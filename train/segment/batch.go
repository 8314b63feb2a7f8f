package segment

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// Augmentation says how each crop is changed at random. The zero value changes nothing, beyond
// shifting the grid.
type Augmentation struct {
	// Turn rotates it about z by any angle, and mirrors it half of the time.
	Turn bool `json:"turn"`
	// Scale resizes it by a factor from 1/(1+Scale) to 1+Scale, and its height by another.
	Scale float64 `json:"scale"`
	// Stretch makes it taller as well, by a factor of up to 1+Stretch, which steepens its roofs.
	Stretch float64 `json:"stretch"`
	// Tilt shears it by a slope of up to this much.
	Tilt float64 `json:"tilt"`
	// Thin leaves out a share of its points, up to this, from 0 to below 1.
	Thin float64 `json:"thin"`
	// Noise moves each point, with a standard deviation of up to this many voxels.
	Noise float64 `json:"noise"`
	// HideReturns is the chance that each of its points counts as the only return of its pulse.
	HideReturns float64 `json:"hide_returns"`
}

// batch is crops side by side. Its memory is reused from step to step.
type batch struct {
	table          []float32 // cells and features
	width          int
	labels, member []int32 // each point's class, and which crop it is in
}

// cut makes the batch of a step. It depends on nothing else, so that a run can be resumed.
func (b *batch) cut(d *dataset, o *Options, step int) {
	r := rand.New(rand.NewPCG(o.Seed, uint64(step)+1))
	b.table, b.labels, b.member = b.table[:0], b.labels[:0], b.member[:0]
	for crop := range o.Batch {
		s, centre := d.centre(r.IntN(d.centres()))
		b.addCrop(s, centre, int32(crop), o, r)
	}
}

// transform is a linear map.
type transform [3][3]float64

func (a Augmentation) draw(r *rand.Rand) transform {
	within := func(limit float64) float64 { return (2*r.Float64() - 1) * limit }
	sin, cos, mirror := 0.0, 1.0, 1.0
	if a.Turn {
		sin, cos = math.Sincos(within(math.Pi))
		mirror = math.Copysign(1, within(1))
	}
	wide, tall := math.Pow(1+a.Scale, within(1)), math.Pow(1+a.Scale, within(1))
	// Most crops stay near what is real.
	tall *= math.Pow(1+a.Stretch, math.Pow(r.Float64(), 2))
	steep := a.Tilt * math.Pow(r.Float64(), 2)
	return transform{{wide * cos * mirror, -wide * sin * mirror, 0}, {wide * sin, wide * cos, 0}, {within(steep), within(steep), tall}}
}

func (b *batch) addCrop(s *source, centre int, crop int32, o *Options, r *rand.Rand) {
	a, voxel, binding := o.Augmentation, o.Metadata.VoxelSize, s.binding
	t, keep, noise := a.draw(r), math.Pow(1-a.Thin, r.Float64()), a.Noise*voxel*r.Float64()
	if r.Float64() < a.HideReturns {
		binding = binding.WithoutReturns()
	}
	// The crop lies at positive x and y, and as far above 0 as it does above the cloud's lowest point, unless
	// that is a stray one. The shift moves it against the grids of every level.
	const deepest = 1 << 14 // in voxels
	middle := s.point(centre)
	middle[2] = max(s.floor, middle[2]-deepest*voxel)
	reach := o.Crop * (1 + a.Scale)
	grid := channels.Grid{Scale: [3]float64{1, 1, 1}, Voxel: o.Metadata.VoxelSides()}
	grid.Origin = [3]float64{-reach - 64*voxel*r.Float64(), -reach - 64*voxel*r.Float64(), -o.heightShift() * voxel * r.Float64()}
	b.width = 3 + len(o.Metadata.Features)
	for i, p := range s.around(middle, o.Crop) {
		if keep < 1 && r.Float64() > keep && i != centre {
			continue
		}
		x, y, z := p[0]-middle[0], p[1]-middle[1], p[2]-middle[2]
		for axis, row := range t {
			p[axis] = row[0]*x + row[1]*y + row[2]*z
			if noise > 0 {
				p[axis] += noise * r.NormFloat64()
			}
		}
		b.table = append(b.table, make([]float32, b.width)...)
		row := b.table[len(b.table)-b.width:]
		var cell [1]channels.Cell
		binding.Fill(channels.Rows{Cells: cell[:], Features: row[3:]}, [][3]float64{p}, i, &grid)
		row[0], row[1], row[2] = float32(cell[0][0]), float32(cell[0][1]), float32(cell[0][2])
		if cell[0][0] == channels.NoCell {
			row[0] = float32(math.NaN())
		}
		if !o.Metadata.FromMinimum { // where a point really is, as it will be when the model is run
			binding.FillCoordinates(row[3:], &s.Points[i], &s.world)
		}
		b.labels, b.member = append(b.labels, s.labels[i]), append(b.member, crop)
	}
}

// voxelize returns the batch on a device, and each point's row. The caller frees x and its cells.
func (b *batch) voxelize(d *tensor.Device) (x *lattice.Tensor, rows []int32, err error) {
	table, errTable := op.Upload(op.Type{Device: (*op.Device)(d), DType: backend.Float32, Shape: []int{len(b.labels), b.width}}, b.table)
	defer table.Free()
	grid := lattice.Cubes(1)
	grid.Batch, err = tensor.New(d, b.member)
	defer grid.Batch.Free()
	if err := cmp.Or(errTable, err); err != nil {
		return nil, nil, err
	}
	x, points, err := lattice.Voxelize((*tensor.Tensor)(table.Columns(0, 3)), (*tensor.Tensor)(table.Columns(3, b.width-3)), grid)
	if err != nil {
		return nil, nil, err
	}
	defer points.Rows().Free()
	rows, err = tensor.Values[int32](points.Rows())
	return x, rows, err
}
