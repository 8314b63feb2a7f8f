package segment

import (
	"fmt"
	"math"
	"slices"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/fault"
)

// dataset is what a run learns from, and what it is scored on.
type dataset struct {
	sources    []source
	validation []*cloud.Cloud
	counts     []int // of the points to train on, by class
	// lackReturns lists the clouds whose points all count as only returns.
	lackReturns []*cloud.Cloud
}

func (o *Options) load(training []*cloud.Cloud) (*dataset, error) {
	sources, err := o.newSources(training, "training")
	if err != nil {
		return nil, err
	}
	scored, err := o.newSources(o.Validation, "validation")
	if err != nil {
		return nil, err
	}
	d := &dataset{sources: sources, validation: slices.Clone(o.Validation), counts: make([]int, len(o.Metadata.Classes))}
	o.chooseOrigin(&sources[0])
	for _, s := range slices.Concat(sources, scored) {
		if err := o.checkReach(&s); err != nil {
			return nil, named(s.Cloud, err)
		}
		if s.binding.LacksReturns {
			d.lackReturns = append(d.lackReturns, s.Cloud)
		}
	}
	for i := range sources {
		if err := d.add(&sources[i], o); err != nil {
			return nil, err
		}
	}
	if present := len(slices.DeleteFunc(slices.Clone(d.counts), func(n int) bool { return n == 0 })); present < 2 {
		return nil, fmt.Errorf("%w: the points to train on have %d of the classes, and must have at least two", ErrNoLabels, present)
	}
	return d, nil
}

func (o *Options) newSources(clouds []*cloud.Cloud, what string) (sources []source, _ error) {
	for i, c := range clouds {
		s, err := o.newSource(c)
		switch {
		case err == nil:
			sources = append(sources, s)
		case c != nil && c.Source.Path != "":
			return nil, named(c, err)
		default:
			return nil, fmt.Errorf("%s cloud %d: %w", what, i+1, err)
		}
	}
	return sources, nil
}

func (d *dataset) add(s *source, o *Options) error {
	copy(s.world.Origin[:], o.Metadata.Origin)
	held := s.split(o)
	for _, i := range s.centres {
		d.counts[s.labels[i]]++
	}
	if len(held) == 0 {
		return nil
	}
	part, err := s.Select(held)
	d.validation = append(d.validation, part)
	return err
}

// centres counts the points that a crop can be cut around.
func (d *dataset) centres() (n int) {
	for _, count := range d.counts {
		n += count
	}
	return n
}

// centre returns one of those, by its place among them all.
func (d *dataset) centre(place int) (_ *source, point int) {
	s := 0
	for ; place >= len(d.sources[s].centres); s++ {
		place -= len(d.sources[s].centres)
	}
	return &d.sources[s], int(d.sources[s].centres[place])
}

// tell gives the notes of a run that is about to start.
func (d *dataset) tell(o *Options) {
	for _, c := range d.lackReturns {
		o.note(c, channels.NoReturns)
	}
	if o.Holdout > 0 && len(d.validation) == 0 {
		o.note(nil, "too few points are labelled to hold any back, so there is no validation")
	}
}

// chooseOrigin moves the origin to a survey, if the features are measured from it.
func (o *Options) chooseOrigin(s *source) {
	m := &o.Metadata
	if m.Origin != nil || m.FromMinimum {
		return
	}
	var origin [3]float64
	for axis, read := range channels.Coordinates(m.Features) {
		if !read {
			continue
		}
		var values []float64
		for _, p := range s.inputs {
			values = append(values, p[axis])
		}
		slices.Sort(values)
		if n := len(values); n > 0 && math.Abs(values[n/2]) > channels.FloatReach/2*m.VoxelSize {
			origin[axis] = math.Round(values[n/2])
		}
	}
	if origin != [3]float64{} {
		m.Origin = origin[:]
	}
}

// checkReach refuses a cloud that the trained model would.
func (o *Options) checkReach(s *source) error {
	m := &o.Metadata
	var origin [3]float64
	copy(origin[:], m.Origin)
	for axis, read := range channels.Coordinates(m.Features) {
		if !read || m.FromMinimum {
			continue
		}
		for i, p := range s.inputs {
			if math.Abs(p[axis]-origin[axis]) >= channels.FloatReach*m.VoxelSize {
				return fault.New(fault.ErrRange, "point %d, at %.10g, is too far from the origin %.10g to have its coordinates "+
					"as features; leave x, y and z out of them", i, p, origin)
			}
		}
	}
	return nil
}

// classWeights raises each class's rarity to a power.
func (d *dataset) classWeights(power float64) []float64 {
	weights := make([]float64, len(d.counts))
	for class, n := range d.counts {
		weights[class] = math.Pow(float64(slices.Max(d.counts))/float64(max(n, 1)), power)
	}
	return weights
}
