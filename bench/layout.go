package bench

import (
	"cmp"
	"math"
	"slices"

	"github.com/golattice/go-lattice/bench/simulate"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/channels"
)

// Layout is a kind of simulated cloud. They differ in how many of its 27 neighbours a voxel has.
type Layout string

// The layouts. The first four have a point in each voxel, and 100,000 voxels by default.
const (
	Isolated Layout = "isolated" // no neighbours
	Line     Layout = "line"     // 3, with itself
	Plane    Layout = "plane"    // 9
	Blocks   Layout = "blocks"   // solid cubes of 8 voxels to a side: 21
	Street   Layout = "street"   // a 64-beam scan; the default
	Survey   Layout = "survey"   // an airborne survey, as dense for its voxels as a usual one is for 0.25 m
)

var layouts = []Layout{Isolated, Line, Plane, Blocks, Street, Survey}

// input returns the cloud to time, and its name.
func (o Options) input() (c *cloud.Cloud, name string, err error) {
	switch layout := cmp.Or(o.Layout, Street); {
	case o.Cloud != nil:
		c, name = nearOrigin(o.Cloud, o.VoxelSize), o.CloudName
	case layout == Street:
		c, err = simulate.Street(simulate.StreetOptions{})
		name = "simulated 64-beam scan"
	case layout == Survey:
		c, err = simulate.Survey(simulate.SurveyOptions{Width: 100, Length: 100})
		for i := 0; err == nil && i < len(c.Points); i++ {
			c.Points[i] = scaled(c.Points[i], o.VoxelSize/0.25)
		}
		name = "simulated survey"
	default:
		return layout.cloud(cmp.Or(o.Voxels, 100_000), o.VoxelSize), string(layout), nil
	}
	if err != nil || o.Voxels == 0 {
		return c, name, err
	}
	return resized(c, o.Voxels, o.VoxelSize), name, nil
}

// nearOrigin returns c without what would make the cases see different points: its labels, by which a model
// leaves out noise, and its units. A survey is moved to where float32 tells its voxels apart.
func nearOrigin(c *cloud.Cloud, voxelSize float64) *cloud.Cloud {
	moved := &cloud.Cloud{Points: c.Points}
	moved.Source.Units = cloud.Units{XY: cloud.Metre, Z: cloud.Metre}
	if intensity, err := c.Attribute("intensity"); err == nil {
		moved = moved.With(intensity)
	}
	first := slices.IndexFunc(c.Points, channels.Finite)
	if first < 0 {
		return moved
	}
	from := c.Points[first]
	if max(slices.Max(from[:]), -slices.Min(from[:])) < channels.FloatReach/2*voxelSize {
		return moved
	}
	moved.Points = make([][3]float64, len(c.Points))
	for i, p := range c.Points {
		moved.Points[i] = [3]float64{p[0] - from[0], p[1] - from[1], p[2] - from[2]}
	}
	return moved
}

func scaled(p [3]float64, by float64) [3]float64 { return [3]float64{p[0] * by, p[1] * by, p[2] * by} }

func (l Layout) cloud(n int, voxelSize float64) *cloud.Cloud {
	c := &cloud.Cloud{Points: make([][3]float64, n)}
	square := func(i, of int) (x, y int) {
		side := int(math.Sqrt(float64(of))) + 1
		return i / side, i % side
	}
	for i := range c.Points {
		x, y := square(i, n)
		z := 0
		switch l {
		case Isolated:
			x, y = 3*x, 3*y
		case Line: // folded, so that it stays where float32 tells its voxels apart
			x, y = i/4096*32, i%4096
		case Blocks:
			x, y = square(i/512, n/512)
			x, y, z = 16*x+i/64%8, 16*y+i/8%8, i%8
		}
		c.Points[i] = scaled([3]float64{float64(x) + 0.5, float64(y) + 0.5, float64(z) + 0.5}, voxelSize)
	}
	return c
}

// resized lays copies of c side by side, and cuts the last one short at some x. It keeps no attributes.
func resized(c *cloud.Cloud, voxels int, voxelSize float64) *cloud.Cloud {
	points := slices.DeleteFunc(slices.Clone(c.Points), func(p [3]float64) bool { return !channels.Finite(p) })
	cells := make([][3]float64, len(points))
	for i, p := range points {
		for axis, v := range p {
			cells[i][axis] = math.Floor(v / voxelSize)
		}
	}
	slices.SortFunc(cells, func(a, b [3]float64) int { return slices.Compare(a[:], b[:]) })
	cells, result := slices.Compact(cells), &cloud.Cloud{}
	var step [2]float64
	for axis := 0; len(cells) > 0 && axis < len(step); axis++ {
		along := func(a, b [3]float64) int { return cmp.Compare(a[axis], b[axis]) }
		span := slices.MaxFunc(cells, along)[axis] - slices.MinFunc(cells, along)[axis]
		step[axis] = math.Ceil(span/64+1) * 64 * voxelSize
	}
	for copies := 0; len(cells) > 0 && voxels > 0; copies, voxels = copies+1, voxels-len(cells) {
		inRow := max(int(channels.FloatReach/4*voxelSize/step[0]), 1) // so that they stay within float32's reach
		dx, dy := float64(copies%inRow)*step[0], float64(copies/inRow)*step[1]
		last := cells[min(voxels, len(cells))-1][0]
		for _, p := range points {
			if math.Floor(p[0]/voxelSize) <= last {
				result.Points = append(result.Points, [3]float64{p[0] + dx, p[1] + dy, p[2]})
			}
		}
	}
	return result
}
