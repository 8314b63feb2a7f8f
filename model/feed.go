package model

import (
	"fmt"
	"math"
	"sync"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/parallel"
)

// pointsInJob is a thread's share of a pass over points.
const pointsInJob = 1 << 14

// feed turns the points of a cloud, or of one of its chunks, into cells and features.
type feed struct {
	*placement
	cloud   *cloud.Cloud
	binding channels.Binding
	noise   channels.Noise
	first   int // the index of the chunk's first point in the whole cloud
}

func (m *Model) newFeed(c *cloud.Cloud, where *placement) (*feed, error) {
	if c == nil {
		return nil, errNilCloud
	}
	binding, err := channels.Bind(m.channels, c)
	return &feed{placement: where, cloud: c, binding: binding, noise: channels.NoiseOf(c, m.vocabulary)}, err
}

var errNilCloud = fault.New(fault.ErrArgument, "the cloud is nil")

// census counts points by what became of them.
type census struct {
	fed, notFinite, noise, outside int
	// hasReturns is set unless the features need return numbers, and no point has them.
	hasReturns bool
}

func (c *census) add(other census) {
	c.fed += other.fed
	c.notFinite += other.notFinite
	c.noise += other.noise
	c.outside += other.outside
	c.hasReturns = c.hasReturns || other.hasReturns
}

func (c *census) skipped() int { return c.notFinite + c.noise + c.outside }

// judge returns what a user should know of a whole cloud, or why it is not one for this model.
func (c *census) judge(where *placement) (notes []string, err error) {
	if c.fed == 0 && c.outside > 0 {
		return nil, fault.New(fault.ErrRange, "all %d points are outside the model's range; "+
			"check the origin, which model.WithOrigin sets, and the cloud's units", c.outside)
	}
	notes = append(notes, where.notes...)
	if c.fed > 0 && !c.hasReturns {
		notes = append(notes, channels.NoReturns)
	}
	if c.outside > 0 {
		notes = append(notes, fmt.Sprintf("%d of %d points are outside the model's range, and get no result", c.outside, c.fed+c.skipped()))
	}
	return notes, nil
}

// row fills in the cell and the features of point i, counts it, and reports whether it is input.
func (f *feed) row(i int, cell *channels.Cell, features []float32, count *census) (bool, error) {
	switch {
	case f.noise.Has(i):
		count.noise++
	case !f.binding.Fill(features, cell, i, &f.cloud.Points[i], &f.Grid):
		count.notFinite++
	case f.outside(cell):
		count.outside++
	case f.tooFar(cell):
		return false, f.errTooFar(f.first+i, f.cloud.Points[i])
	default:
		count.fed++
		count.hasReturns = !f.binding.LacksReturns
		return true, nil
	}
	return false, nil
}

// each visits the points that are input, by their indices in the whole cloud.
func (f *feed) each(features int, visit func(index int, cell channels.Cell, features []float32) error) (count census, _ error) {
	var cell channels.Cell
	row := make([]float32, features)
	for i := range f.cloud.Points {
		fed, err := f.row(i, &cell, row, &count)
		if fed {
			err = visit(f.first+i, cell, row)
		}
		if err != nil {
			return count, err
		}
	}
	return count, nil
}

// fill gives t, which has room for them, a row for each point.
func (f *feed) fill(t *table, threads int) (total census, firstErr error) {
	var mu sync.Mutex
	errAt := math.MaxInt
	parallel.Ranges(threads, len(t.cells), pointsInJob, func(lo, hi int) {
		var count census
		var err error
		box := noCells
		for i := lo; i < hi && err == nil; i++ {
			var fed bool
			if fed, err = f.row(i, &t.cells[i], t.features(i), &count); fed {
				box.include(&t.cells[i])
			} else {
				t.leaveOut(i)
			}
		}
		mu.Lock()
		defer mu.Unlock()
		total.add(count)
		t.box.join(box)
		if err != nil && lo < errAt {
			firstErr, errAt = err, lo
		}
	})
	return total, firstErr
}
