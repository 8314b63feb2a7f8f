package bench

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/tensor"
)

// output collects what a run computed. A nil one takes nothing.
type output struct {
	floats [][]float32
	whole  []int64 // which must agree exactly
	err    error
}

func (o *output) add(values ...graph.Value) {
	for i := 0; o != nil && i < len(values); i++ {
		v := ir.Unwrap(values[i])
		if v.Type().DType.IsFloat() {
			floats, err := op.DownloadAs[float32](v)
			o.floats, o.err = append(o.floats, floats), cmp.Or(o.err, err)
		} else {
			whole, err := op.DownloadAs[int64](v)
			o.whole, o.err = append(o.whole, whole...), cmp.Or(o.err, err)
		}
	}
}

func (o *output) addFloats(values ...float32) {
	if o != nil {
		o.floats = append(o.floats, slices.Clone(values))
	}
}

// "ref" does about a GFLOP in a second, so it gets a patch of the cloud where the whole would take long.
const (
	checkedFLOP  = 3e8
	leastChecked = 150
	mostChecked  = 200_000
)

var tolerances = map[tensor.DType]float64{tensor.Float16: 0.02, tensor.BFloat16: 0.1, tensor.Int8: 0.1}

// check compares the case with itself on "ref". whole is the job that will be timed.
func (c benchCase) check(ctx context.Context, f *fixture, whole job) (voxels int, worst float64, err error) {
	points := len(f.cloud.Points)
	part := min(max(int(float64(points)*checkedFLOP/max(float64(whole.flop), checkedFLOP)), leastChecked), mostChecked)
	sample := f.cloud
	if part < points || whole.fixedSize {
		if sample, err = patch(f.cloud, part); err != nil {
			return 0, 0, err
		}
	}
	reference, err := tensor.Open("ref")
	if err != nil {
		return 0, 0, err
	}
	var got, want output
	for i, out := range []*output{&got, &want} {
		own, j := f, whole
		if i > 0 || sample != f.cloud || whole.fixedSize {
			if own, err = newFixture([]*tensor.Device{f.device, reference}[i], sample, f.Options); err == nil {
				own.isSample = true
				j, err = c.prepare(ctx, own)
				defer j.close()
			}
		}
		if err == nil {
			err = j.run(out)
		}
		if err := cmp.Or(err, out.err); err != nil {
			return 0, 0, err
		}
		voxels = own.voxels.Len()
	}
	if worst = got.distance(&want); !(worst <= cmp.Or(tolerances[f.Precision], 1e-4)) {
		return voxels, worst, fmt.Errorf("its output on %d voxels differs from that of ref by %.3g of the largest value, so it was not timed", voxels, worst)
	}
	return voxels, worst, nil
}

// distance is the largest relative difference of any result. NaN equals only itself.
func (o *output) distance(want *output) (worst float64) {
	if !slices.Equal(o.whole, want.whole) || !slices.EqualFunc(o.floats, want.floats, func(a, b []float32) bool { return len(a) == len(b) }) {
		return math.Inf(1)
	}
	for i, values := range want.floats {
		difference, largest := 0.0, math.SmallestNonzeroFloat32
		for at, v := range values {
			if got := o.floats[i][at]; cmp.Compare(got, v) != 0 {
				difference = max(difference, math.Abs(float64(got-v)))
			}
			if size := math.Abs(float64(v)); size > largest {
				largest = size
			}
		}
		worst = max(worst, difference/largest)
	}
	return worst
}

// patch returns n points. Most are the nearest to one in the middle of c, so that they have neighbours.
// The rest are from all over, so that the coarse levels of a network have rows.
func patch(c *cloud.Cloud, n int) (*cloud.Cloud, error) {
	var rows []int
	for i, p := range c.Points {
		if channels.Finite(p) {
			rows = append(rows, i)
		}
	}
	if len(rows) > n {
		centre, distances := c.Points[rows[len(rows)/2]], make([]float64, len(c.Points))
		for i, p := range c.Points {
			distances[i] = max(math.Abs(p[0]-centre[0]), math.Abs(p[1]-centre[1]), math.Abs(p[2]-centre[2]))
		}
		slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(distances[a], distances[b]) })
		near, far := n-n/4, rows[n-n/4:]
		for i := range n - near {
			rows[near+i] = far[i*len(far)/(n-near)]
		}
		rows = rows[:n]
	}
	return c.Select(rows)
}
