package op

import (
	"time"

	"github.com/golattice/go-lattice/internal/backend"
)

// Stopwatch shares a frame's time out among its stages. It never makes the host wait for a card.
type Stopwatch struct {
	queue backend.Queue // nil if work is done by the time that it is asked for
	last  time.Time
	laps  []lap
}

// lap is a stage that has been queued.
type lap struct {
	stage  *time.Duration
	onHost time.Duration
	end    backend.Mark
}

// StartStopwatch begins the first stage.
func (d *Device) StartStopwatch() Stopwatch { return Stopwatch{queue: d.Queue(), last: time.Now()} }

func (s *Stopwatch) split() time.Duration {
	before := s.last
	s.last = time.Now()
	return s.last.Sub(before)
}

// Lap adds the time since the last one to a stage, unless that has failed. On a card it is right only after Stop.
func (s *Stopwatch) Lap(stage *time.Duration, err error) error {
	if err != nil {
		return err
	}
	l := lap{stage: stage}
	if s.queue != nil {
		l.end, err = s.queue.Mark()
	}
	l.onHost = s.split()
	if *stage += l.onHost; s.queue != nil {
		s.laps = append(s.laps, l)
	}
	return err
}

// Stop ends the last stage, in which the host has got its results. What it has waited there for earlier stages goes to those.
func (s *Stopwatch) Stop(stage *time.Duration, err error) error {
	rest := s.split()
	for i := 1; err == nil && i < len(s.laps); i++ {
		var onCard time.Duration
		onCard, err = s.queue.Between(s.laps[i-1].end, s.laps[i].end)
		later := min(onCard-s.laps[i].onHost, rest)
		*s.laps[i].stage += later
		rest -= later
	}
	for _, l := range s.laps {
		s.queue.Unmark(l.end)
	}
	*stage, s.laps = *stage+rest, nil
	return err
}
