package detect

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/backend/detection"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/detector"
	"github.com/golattice/go-lattice/internal/fault"
)

// Sweep is one turn of a sensor.
type Sweep struct {
	Cloud *cloud.Cloud
	Time  time.Time
	// Pose takes the cloud's frame to one that stays still, such as a map's. It is nil if it is not known.
	Pose *cloud.Pose
}

// Stream runs a detector on one sensor's sweeps, in their order. It is not safe for concurrent use, but
// any number of streams can share a detector.
//
// If the detector takes several sweeps, those before the newest are moved into its frame, and their points
// get their ages. A sweep with no pose stands alone. After the first sweep that fits the detector, none is an [ErrMisfit].
type Stream struct {
	detector *Detector
	past     []placed // the newest first
	fits     bool
	doubt    error
}

// placed is a scan that later frames can use.
type placed struct {
	*scan
	time time.Time
	pose cloud.Pose // takes its points to the frame that stays still
}

const (
	// sweepPeriod is that of the slowest sensor in training. It bounds the ages, since a recording can have gaps.
	sweepPeriod = 100 * time.Millisecond
	// egoSide is half the side of the square whose points are the vehicle's own. They would leave a trail.
	egoSide = 1
)

// NewStream returns one that has seen no sweep.
func (d *Detector) NewStream() *Stream { return &Stream{detector: d} }

// Next is [Detector.Detect] for the next sweep. But one with no point in range always has no boxes: see [Stream.Misfit].
func (s *Stream) Next(ctx context.Context, sweep Sweep) (*Result, error) {
	finish, err := s.Begin(ctx, sweep)
	if err != nil {
		return nil, err
	}
	return finish(ctx)
}

// Begin is the part of Next that must go in order, and finish is the rest. That may run on another goroutine
// while later sweeps begin, so a card has one frame to work on while the host has another. It can be called again
// once it has returned.
func (s *Stream) Begin(ctx context.Context, sweep Sweep) (finish func(context.Context) (*Result, error), err error) {
	f, err := s.frame(ctx, sweep)
	if err != nil {
		return nil, err
	}
	return f.detect, nil
}

// frame gathers the points in range of a sweep, and of those before it.
func (s *Stream) frame(ctx context.Context, sweep Sweep) (*frame, error) {
	d, start := s.detector, time.Now()
	newest, err := s.admit(ctx, sweep)
	if err != nil {
		return nil, err
	}
	earlier := s.remember(newest, sweep)
	points := len(newest.points)
	for _, old := range earlier {
		points += len(old.points)
	}
	if need := int64(points) * d.pointBytes(); need > d.budget.Limit {
		return nil, fault.NoMemory("the frame", need, d.budget.Limit)
	}
	if points > 1<<detection.PointBits {
		return nil, fault.New(fault.ErrRange, "a detector's frame has at most %d points, and this has %d", 1<<detection.PointBits, points)
	}
	f := &frame{detector: d, sweep: d.grid.NewSweep(points)}
	for i, p := range newest.points {
		f.sweep.Add(p, newest.row(i))
	}
	f.describe(sweep.Cloud, newest, len(newest.points)-f.sweep.Len())
	if f.sweep.Len() > 0 { // or else the boxes would be those of the past
		for _, old := range earlier {
			f.addEarlier(old, s.past[0])
		}
		f.known.Sweeps += len(earlier)
	}
	f.known.Stages.Voxelize = time.Since(start)
	return f, nil
}

// admit reads a sweep, and checks it if none has fitted yet.
func (s *Stream) admit(ctx context.Context, sweep Sweep) (newest *scan, err error) {
	d := s.detector
	if p := sweep.Pose; p != nil && !(channels.Finite(p.Translation) && channels.Finite(p.Rotate([3]float64{1, 1, 1}))) {
		return nil, fault.New(fault.ErrArgument, "the sweep's pose %v is not finite", *p)
	}
	if newest, err = d.read(sweep.Cloud); err == nil {
		err = s.checkFit(newest)
	}
	return newest, cmp.Or(ctx.Err(), err)
}

// remember puts a scan first in the past, and returns those that are to be merged with it.
func (s *Stream) remember(newest *scan, sweep Sweep) []placed {
	sweeps := s.detector.settings.Input.Sweeps
	if sweep.Pose == nil || sweeps == 1 || len(newest.points) == 0 {
		return nil
	}
	pose := *sweep.Pose
	for axis, unit := range newest.unit {
		pose.Translation[axis] *= unit
	}
	kept := []placed{{newest, sweep.Time, s.detector.sensor.Inverse().Then(pose)}}
	for _, old := range s.past[:min(len(s.past), sweeps-1)] {
		if age := sweep.Time.Sub(old.time); age > 0 && age < time.Duration(sweeps)*sweepPeriod {
			kept = append(kept, old)
		}
	}
	s.past = kept
	return kept[1:]
}

// addEarlier adds the points of an old scan, in the frame of the newest.
func (f *frame) addEarlier(old, newest placed) {
	move := old.pose.Then(newest.pose.Inverse()).Transform()
	age, ageColumn := float32(newest.time.Sub(old.time).Seconds()), slices.Index(f.detector.settings.Input.Features, detector.Age)-3
	values := make([]float32, old.width)
	for i, p := range old.points {
		if math.Abs(p[0]) < egoSide && math.Abs(p[1]) < egoSide {
			continue
		}
		copy(values, old.row(i))
		if ageColumn >= 0 {
			values[ageColumn] += age
		}
		f.sweep.Add(move(p), values)
	}
}
