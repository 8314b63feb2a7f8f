package cuda

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/detection"
)

// sweeping makes pillars of more points than a block has threads, with both caps in force.
func sweeping(t *trial) {
	const points = 300
	g := &detection.Grid{
		Hi: [3]float32{4, 4, 4}, Size: [3]float32{0.3, 0.4, 4}, Cells: [3]int{13, 10, 1}, Features: 4, PointsInVoxel: 3, MaxVoxels: 50,
		Columns:     []detection.Column{{Feature: 3}, {Kind: detection.FromMean}, {Kind: detection.FromCenter, Feature: 1}, {Kind: detection.Distance}},
		FirstCenter: [3]float32{0.15, 0.2, 2},
	}
	s := g.NewSweep(points)
	for i := range points {
		s.Add([3]float64{float64(i%37) / 10, float64(i*i%41) / 10, float64(i % 3)}, []float32{float32(i)})
	}
	v := own(t, func() (detection.Voxels, error) { return s.Voxelize(t.tried) })
	if t.err != nil {
		return
	}
	for _, m := range []backend.Matrix{v.Cells.Coords(), v.Means, v.Points, v.Rows} {
		t.show(m)
	}
	t.values = append(t.values, float64(v.Dropped))
}

// ranking has a head of each kind, and many ties.
func ranking(t *trial) {
	const places = 40
	image := detection.Plane{Data: t.noise(backend.Float32, 4, places), Channels: 2, PlaceStep: 1, ChannelStep: places}
	rows := detection.Plane{Data: t.noise(backend.Float32, places, 2), Channels: 2, PlaceStep: 2, ChannelStep: 1}
	c := detection.Contest{Least: -0.5, Most: []int{30, 0}, Heads: []detection.Head{
		{Places: places, Anchors: 2, Scores: image, Parts: []detection.Plane{image}, Groups: []int{0, 0}, BestClass: true},
		{Places: places, Anchors: 1, Scores: rows, Parts: []detection.Plane{rows, rows}, Groups: []int{1, 0}},
	}}
	t.do(func() error {
		winners, err := c.Rank(t.tried)
		for _, group := range winners {
			for _, w := range group {
				t.values = append(t.values, float64(w.Head), float64(w.Place), float64(w.Anchor), float64(w.Class), float64(w.Score))
				for _, v := range w.Values {
					t.values = append(t.values, float64(v))
				}
			}
		}
		return err
	})
}
