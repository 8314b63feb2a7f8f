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
	fitting := int(s.budget.comfortable / s.likelyBytes / 2)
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
	patches, t := seen.patches(share), &table{width: s.width(), box: noCells}
	count, err := s.eachRow(ctx, seen, func(_ int, cell channels.Cell, features []float32) error {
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
	return append(seen.sample.Source.Notes, notes...), s.budget.lend(ctx, s.EstimateMemory(len(t.cells)), s.budget.limit, func(meter *op.Meter) error {
		f, err := s.newFrame(ctx, meter, len(t.cells))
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

// patches returns squares, spread through the cloud, that hold about that many points together. Thinning
// the cloud instead would take away the neighbours that the features depend on.
func (o *overview) patches(points int) (patches []cellBox) {
	const count = 4
	sampled := o.sample.Points
	if o.points <= points || len(sampled) == 0 {
		return []cellBox{{[2]int64{math.MinInt64, math.MinInt64}, [2]int64{math.MaxInt64, math.MaxInt64}}}
	}
	cellOf := func(p [3]float64) (x, y int64) { return o.where.CellOf(0, p[0]), o.where.CellOf(1, p[1]) }
	distances := make([]int64, len(sampled))
	for i := range count {
		x0, y0 := cellOf(sampled[len(sampled)*(2*i+1)/(2*count)])
		for j, p := range sampled {
			x, y := cellOf(p)
			distances[j] = max(x-x0, x0-x, y-y0, y0-y)
		}
		slices.Sort(distances)
		radius := distances[int64(len(sampled))*int64(points/count)/int64(o.points)]
		patches = append(patches, cellBox{[2]int64{x0 - radius, y0 - radius}, [2]int64{x0 + radius, y0 + radius}})
	}
	return patches
}
