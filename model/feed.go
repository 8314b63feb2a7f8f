package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/parallel"
)

// pointsInJob is a thread's share of a pass over points.
const pointsInJob = 1 << 12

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

// blockPoints is how many points go through the columns together.
const blockPoints = 256

// block fills t with the rows of the points from lo on, and counts them. Those that are no input get NoCell.
func (f *feed) block(t table, lo int, count *census) (around box, _ error) {
	points, noisy := f.cloud.Points[lo:][:len(t.cells)], f.noise.Possible()
	f.binding.Fill(t.rows(), points, lo, &f.Grid)
	around = noCells
	for i := range t.cells {
		switch cell := &t.cells[i]; {
		case noisy && f.noise.Has(lo+i):
			count.noise++
		case cell[0] == channels.NoCell:
			count.notFinite++
		case f.crops && f.outside(cell):
			count.outside++
		default:
			count.fed++
			around.include(cell)
			continue
		}
		t.leaveOut(i)
	}
	if around == noCells {
		return around, nil
	}
	count.hasReturns = !f.binding.LacksReturns
	if f.tooFar(&around.lo) || f.tooFar(&around.hi) {
		i := slices.IndexFunc(t.cells, func(cell channels.Cell) bool { return cell[0] != channels.NoCell && f.tooFar(&cell) })
		return around, f.errTooFar(f.first+lo+i, points[i])
	}
	return around, nil
}

// each visits the points that are input, by their indices in the whole cloud.
func (f *feed) each(features int, visit func(index int, cell *channels.Cell, features []float32) error) (count census, err error) {
	room := table{cells: make([]channels.Cell, blockPoints), values: make([]float32, blockPoints*(3+features)), width: 3 + features}
	for lo := 0; err == nil && lo < len(f.cloud.Points); lo += blockPoints {
		t := room.slice(0, min(blockPoints, len(f.cloud.Points)-lo))
		_, err = f.block(t, lo, &count)
		for i := 0; err == nil && i < len(t.cells); i++ {
			if t.cells[i][0] != channels.NoCell {
				err = visit(f.first+lo+i, &t.cells[i], t.features(i))
			}
		}
	}
	return count, err
}

// fill gives t, which has room for them, a row for each point.
func (f *feed) fill(t *table, threads int) (total census, err error) {
	type part struct {
		census
		around box
		err    error
	}
	parts := make([]part, parallel.Chunks(len(t.cells), pointsInJob))
	parallel.Ranges(threads, len(t.cells), pointsInJob, func(lo, hi int) {
		p := part{around: noCells}
		for at := lo; at < hi && p.err == nil; at += blockPoints {
			var around box
			around, p.err = f.block(t.slice(at, min(at+blockPoints, hi)), at, &p.census)
			p.around.join(around)
		}
		parts[lo/pointsInJob] = p
	})
	for _, p := range parts {
		total.add(p.census)
		t.box.join(p.around)
		err = cmp.Or(err, p.err)
	}
	return total, err
}
