package segment

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/bench/simulate"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/spool"
)

// simulatedScenes is how many a run makes, if it mixes any in.
const simulatedScenes = 64

// dataset is what a run learns from, and what it is scored on.
type dataset struct {
	channels  []channels.Channel
	recorded  []int // those that a record holds
	relief    channels.Relief
	blockSide float64
	legend    legend

	disk       spool.Disk
	spool      *spool.Spool
	sources    []*source
	strata     []stratum
	validation []Survey
	digests    digests
	notes      []string
}

func newDataset(o *Options) *dataset {
	m := &o.Metadata
	d := &dataset{blockSide: blockVoxels * m.VoxelSize, legend: legend{classes: m.Classes}, digests: newDigests()}
	d.spool = spool.New(&d.disk)
	d.channels, _ = channels.Parse(m.Features) // the options have been checked
	d.recorded, d.relief = channels.Recorded(d.channels), channels.NewRelief(d.channels, m.VoxelSides())
	return d
}

// fill reads each survey once. With strips, a part of each is held out even if there are enough to hold out whole ones.
func (d *dataset) fill(ctx context.Context, surveys []Survey, o *Options, strips bool) error {
	training := slices.DeleteFunc(slices.Clone(surveys), func(s Survey) bool { return s.HeldOut })
	whole := int(math.Round(o.Holdout * float64(len(training))))
	strips = strips || whole == 0 || whole == len(training)
	for i, s := range training {
		if err := d.add(ctx, s, o, strips); err != nil {
			return s.blame(err, "training", i)
		}
	}
	for i, s := range slices.DeleteFunc(slices.Clone(surveys), func(s Survey) bool { return !s.HeldOut }) {
		if _, err := d.load(ctx, s, o); err != nil {
			return s.blame(err, "validation", i)
		}
		d.validation = append(d.validation, s)
	}
	if !strips {
		d.holdOutWhole(whole)
	}
	if present := len(labelsIn(d.sources)); present < 2 {
		return fmt.Errorf("%w: the points to train on have %d of the classes, and must have at least two", ErrNoLabels, present)
	}
	if o.Holdout > 0 && len(d.validation) == 0 {
		d.notes = append(d.notes, "too few points are labelled to hold any back, so there is no validation")
	}
	d.strata = stratify(d.sources, 1-o.Simulate)
	return d.addSimulated(ctx, o)
}

func (d *dataset) add(ctx context.Context, survey Survey, o *Options, strips bool) error {
	l, err := d.load(ctx, survey, o)
	if err != nil {
		return err
	}
	d.digests.add(l, d.channels, o.Metadata.VoxelSize)
	limit := math.Inf(1)
	if strips {
		limit = l.stripStart(o.Holdout)
	}
	if limit < math.Inf(1) {
		d.validation = append(d.validation, survey.from(limit, l.world.Scale[0]))
	}
	s, err := d.store(l, limit)
	if err == nil {
		s.Survey = survey
		d.sources = append(d.sources, s)
	}
	return err
}

func (d *dataset) addSimulated(ctx context.Context, o *Options) error {
	if o.Simulate == 0 {
		return nil
	}
	first, notes := len(d.sources), d.notes
	for seed := range uint64(simulatedScenes) {
		l, err := d.load(ctx, Survey{Chunks: simulated(simulatedScenes*o.Seed + seed)}, o)
		if err != nil {
			return fmt.Errorf("a simulated scene, which has the codes of LAS: %w", err)
		}
		s, err := d.store(l, math.Inf(1))
		if err != nil {
			return err
		}
		d.sources = append(d.sources, s)
	}
	d.notes = notes
	d.strata = append(d.strata, stratify(d.sources[first:], o.Simulate)...)
	return nil
}

func simulated(seed uint64) cloud.Chunks {
	return func(visit func(*cloud.Cloud) error) error {
		c, err := simulate.Landscape(simulate.RandomLandscape(seed))
		if err != nil {
			return err
		}
		c.Source.Units = cloud.Units{XY: cloud.Metre, Z: cloud.Metre}
		return visit(c)
	}
}

func labelsIn(sources []*source) map[int32]int {
	found := map[int32]int{}
	for _, s := range sources {
		maps.Copy(found, s.counts)
	}
	return found
}

// says puts the survey's name before a note.
func (s Survey) says(text string) string {
	if s.Name == "" {
		return text
	}
	return s.Name + ": " + text
}

// blame names the survey, unless its reader has.
func (s Survey) blame(err error, use string, index int) error {
	switch {
	case s.Name == "":
		return fmt.Errorf("%s cloud %d: %w", use, index+1, err)
	case strings.Contains(err.Error(), s.Name+": "):
		return err
	}
	return fmt.Errorf("%s: %w", s.Name, err)
}
