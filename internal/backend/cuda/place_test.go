package cuda_test

import (
	"github.com/golattice/go-lattice/bev"
	"github.com/golattice/go-lattice/internal/backend/cuda"
	"github.com/golattice/go-lattice/internal/backend/detection"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// placingWorks has a call for each way that a card places rows, and for both ends of a detector's frame.
func placingWorks(b *cuda.Backend, d *tensor.Device) map[string]func() error {
	coords, values := kit.Coords(d, []kit.Cell{{0, 1, 0, 1}, {0, 0, 1, 0}, {0, 1, 0, 0}}), kit.Dense(d, []float32{1, 0, 2}, 3, 1)
	onCells := func(apply func(*lattice.Tensor) (*lattice.Tensor, error)) func() error {
		return func() error {
			x, err := lattice.New(coords, values)
			if err != nil {
				return err
			}
			defer x.FreeCells()
			y, err := apply(x)
			if err == nil && y != nil {
				y.Free()
				y.FreeCells()
			}
			return err
		}
	}
	grid := detection.Grid{Hi: [3]float32{2, 2, 2}, Size: [3]float32{1, 1, 1}, Cells: [3]int{2, 2, 2}, Features: 3, MaxVoxels: 1}
	grid.Columns = make([]detection.Column, 1)
	sweep := grid.NewSweep(2)
	sweep.Add([3]float64{1, 1, 1}, nil)
	sweep.Add([3]float64{}, nil)
	scores := detection.Plane{Data: data(values), Channels: 1, PlaceStep: 1}
	contest := detection.Contest{Most: []int{2}, Heads: []detection.Head{{Places: 3, Anchors: 1, Scores: scores, Parts: []detection.Plane{scores}, Groups: []int{0}}}}

	return map[string]func() error{
		"where":  onCells(func(x *lattice.Tensor) (*lattice.Tensor, error) { return lattice.Where(x, values) }),
		"prune":  onCells(func(x *lattice.Tensor) (*lattice.Tensor, error) { return lattice.Prune(x, []int{2, 0}) }),
		"reduce": onCells(func(x *lattice.Tensor) (*lattice.Tensor, error) { return bev.Reduce(x, bev.Z) }),
		"image": onCells(func(x *lattice.Tensor) (*lattice.Tensor, error) {
			image, err := bev.Image(x, bev.View{Size: [3]int{2, 2, 2}})
			image.Free()
			return nil, err
		}),
		"rank": func() error { return kit.Err(contest.Rank(b)) },
		"voxelize": func() error {
			v, err := sweep.Voxelize(b)
			if err == nil {
				v.Free()
			}
			return err
		},
	}
}
