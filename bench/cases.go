package bench

import (
	"context"
	"fmt"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/tensor"
)

type benchCase struct {
	name    string
	prepare preparer // not timed
}

type preparer func(context.Context, *fixture) (job, error)

// job is what is timed. Each run frees what it makes, as a frame of a model does. Before that it
// shows its results to out, which is nil while it is timed.
type job struct {
	run func(out *output) error
	work
	device *tensor.Device // if the job has one of its own, to be closed after it
	// fixedSize says that its work does not shrink with the cloud, so it is always checked on a sample.
	fixedSize bool
}

func (j job) close() { _ = j.device.Close() } // its results are in by then

func allCases(channels []int) []benchCase {
	cases := []benchCase{
		{"voxelize", voxelize}, {"hash27", hashNeighbours}, {"hashquery", hashQuery},
		{"kmap3", kernelMap}, {"map-hash", byRoute(tensor.RouteHash)}, {"map-merge", byRoute(tensor.RouteMerge)},
	}
	sweep := func(name string, prepare func(channels int) preparer, usual ...int) {
		if len(channels) > 0 {
			usual = channels
		}
		for _, c := range usual {
			cases = append(cases, benchCase{fmt.Sprint(name, c), prepare(c)})
		}
	}
	sweep("subm", submanifold.prepare, 32, 64, 128, 256)
	for _, l := range otherLayers {
		sweep(l.name, l.prepare, 64)
	}
	sweep("train", trainLayer, 64)
	for _, width := range []float64{0.25, 0.5, 1} {
		cases = append(cases, benchCase{fmt.Sprint("resunet42-w", width), resUNet(width)})
	}
	cases = append(cases, benchCase{"resnet21", backbone}, benchCase{"second", second}, benchCase{"aerial", builtIn}, benchCase{"step-w0.25", trainNetwork(0.25)})
	for _, format := range []cloud.Format{cloud.LAS, cloud.PLY, cloud.PCD, cloud.NPY, cloud.Text} {
		cases = append(cases, benchCase{fmt.Sprint("read-", format), read(format)})
	}
	return cases
}
