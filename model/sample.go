package model

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

const (
	// Below these a calibration would clip what ordinary clouds give.
	leastPoints, leastVoxels = 1000, 100
	// A calibration looks at about samplePoints in all, but at leastShare or more of each cloud.
	samplePoints, leastShare = 4_000_000, 20_000
)

// sample is what an int8 calibration has seen.
type sample struct {
	*Model
	calibrator             *graph.Calibrator
	clouds, points, voxels int
}

func (m *Model) newSample(g *graph.Graph) (*sample, error) {
	plan, err := g.Compile()
	if err != nil {
		return nil, err
	}
	m.estimate(plan)
	calibrator, err := graph.NewCalibrator(g)
	return &sample{Model: m, calibrator: calibrator}, err
}

// observeAll passes over the clouds that fail if it is lenient, so long as the others are enough.
func (s *sample) observeAll(ctx context.Context, clouds []cloud.Chunks, lenient bool) error {
	if len(clouds) == 0 {
		return fault.New(fault.ErrArgument, "there is no cloud to calibrate on")
	}
	fitting := int(s.budget.Comfortable / s.likelyBytes / 2)
	share := max(min(max(samplePoints/len(clouds), leastShare), fitting), 1)
	var first error
	for _, chunks := range clouds {
		err := s.observe(ctx, chunks, share)
		if err != nil && (!lenient || ctx.Err() != nil) {
			return err
		}
		first = cmp.Or(first, err)
	}
	if s.points < leastPoints || s.voxels < leastVoxels {
		return cmp.Or(first, fault.New(graph.ErrCalibration, "%d points in %d voxels are too few to calibrate on: it takes at least %d in %d; "+
			"give model.Quantize larger clouds", s.points, s.voxels, leastPoints, leastVoxels))
	}
	return nil
}

// observe calibrates on about that many points of a cloud. It names the cloud's file in what it says.
func (s *sample) observe(ctx context.Context, chunks cloud.Chunks, share int) error {
	if chunks == nil {
		return errNilChunks
	}
	var name string
	notes, err := s.observePatches(ctx, share, chunks.Map(func(c *cloud.Cloud) (*cloud.Cloud, error) {
		if c != nil && c.Source.Path != "" {
			name = c.Source.Path + ": "
		}
		return c, nil
	}))
	for _, note := range notes {
		s.note(name + note)
	}
	if err != nil && !strings.HasPrefix(err.Error(), name) {
		return fmt.Errorf("%s%w", name, err)
	}
	return err
}

func (s *sample) observePatches(ctx context.Context, share int, chunks cloud.Chunks) (notes []string, _ error) {
	seen, err := s.survey(ctx, chunks)
	if err != nil {
		return nil, err
	}
	patches, err := s.patches(ctx, seen, share)
	if err != nil {
		return nil, err
	}
	t := &table{width: s.width(), box: noCells}
	count, err := s.eachRow(ctx, seen, func(_ int, cell *channels.Cell, features []float32) error {
		if len(t.cells) < 2*share && slices.ContainsFunc(patches, func(b cellBox) bool { return b.holds(cell) }) {
			t.add(cell, features)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if notes, err = count.judge(seen.where); err != nil || len(t.cells) == 0 {
		return notes, err
	}
	return append(seen.sample.Source.Notes, notes...), s.budget.Lend(ctx, s.EstimateMemory(len(t.cells)), s.budget.Limit, func(meter *op.Meter) error {
		f, err := s.newFrame(ctx, meter, len(t.cells))
		if err == nil {
			err = s.measureHeights(t, nil, len(t.cells), meter)
		}
		if err != nil {
			return err
		}
		return f.voxelize(t, seen.where, func(f *frame) error {
			if err := s.calibrator.Observe(ctx, f.x); err != nil {
				return err
			}
			s.clouds++
			s.points += len(t.cells)
			s.voxels += f.x.Len()
			return nil
		})
	})
}

// patches returns squares that hold about that many points of a cloud together. Thinning it instead would
// take away the neighbours that a layer depends on. Half are spread through the cloud, and half lie where an
// input feature is least or greatest, since a value beyond the calibrated range is clipped.
func (s *sample) patches(ctx context.Context, o *overview, points int) (patches []cellBox, _ error) {
	sampled := o.sample.Points
	if o.points <= points || len(sampled) == 0 {
		return []cellBox{everywhere}, nil
	}
	extremes, err := s.extremes(ctx, o)
	for _, cell := range extremes {
		patches = append(patches, o.square(cell[0], cell[1], points/2/len(extremes)))
	}
	const spread = 4
	for i := range spread {
		p := sampled[len(sampled)*(2*i+1)/(2*spread)]
		patches = append(patches, o.square(o.where.CellOf(0, p[0]), o.where.CellOf(1, p[1]), points/2/spread))
	}
	return patches, err
}

// extremes returns the cells of the points that have the least and the greatest of each feature.
func (s *sample) extremes(ctx context.Context, o *overview) ([]channels.Cell, error) {
	cells := make([]channels.Cell, 2*len(s.channels))
	greatest := slices.Repeat([]float32{float32(math.Inf(-1))}, len(cells))
	_, err := s.eachRow(ctx, o, func(_ int, cell *channels.Cell, features []float32) error {
		for c, v := range features {
			for side, signed := range [2]float32{v, -v} {
				if i := 2*c + side; signed > greatest[i] {
					greatest[i], cells[i] = signed, *cell
				}
			}
		}
		return nil
	})
	return cells, err
}

// square returns one around a cell that holds about that many of the cloud's points.
func (o *overview) square(x, y int64, points int) cellBox {
	distances := make([]int64, len(o.sample.Points))
	for i, p := range o.sample.Points {
		dx, dy := o.where.CellOf(0, p[0])-x, o.where.CellOf(1, p[1])-y
		distances[i] = max(dx, -dx, dy, -dy)
	}
	slices.Sort(distances)
	radius := distances[int64(len(distances))*int64(points)/int64(o.points)]
	return cellBox{[2]int64{x - radius, y - radius}, [2]int64{x + radius, y + radius}}
}
