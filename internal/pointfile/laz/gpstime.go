package laz

// sequence is a run of evenly spaced times, whose bits are taken as integers.
type sequence struct {
	time   uint64
	step   int32 // 0 until it is known
	misses int   // steps that were far from any multiple of it
}

// miss counts one, and gives up on the usual step after four.
func (s *sequence) miss(step int32) {
	if s.misses++; s.misses > 3 {
		s.step, s.misses = step, 0
	}
}

// A symbol up to mostSteps is that multiple of the usual step, and those after it, up to
// lastMultiple, are -1, -2 and so on. What comes next is an event.
const (
	mostSteps    = 500
	lastMultiple = mostSteps + 10
)

// symbolFor returns that of the multiple which is nearest to a step. Any would decode, but
// dividing in float32 chooses the one that LASzip does.
func (s *sequence) symbolFor(step int32) int32 {
	ratio := float64(float32(step) / float32(s.step))
	if ratio > -0.5 {
		return int32(min(int64(ratio+0.5), mostSteps))
	}
	return int32(min(mostSteps+int64(0.5-ratio), lastMultiple))
}

// expect returns the step that a symbol stands for, and the context of what that misses.
func (s *sequence) expect(symbol int32) (step int32, context uint32) {
	switch {
	case symbol == 0:
		return 0, 7
	case symbol <= mostSteps:
		return symbol * s.step, 1 + oneIf(symbol > 1) + oneIf(symbol >= 10) + oneIf(symbol == mostSteps)
	}
	return (mostSteps - symbol) * s.step, 5 + oneIf(symbol == lastMultiple)
}

// learn takes the step that was coded under a symbol.
func (s *sequence) learn(symbol, step int32) {
	switch symbol {
	case 1:
		s.misses = 0
	case 0, mostSteps, lastMultiple:
		s.miss(step)
	}
}

// The events. Those after newSequence move on by one, two or three sequences.
const (
	sameTime = iota
	firstStep
	newSequence
)

// gpsTime codes the time of a point. It follows four sequences, because files interleave
// flight lines.
type gpsTime struct {
	// alwaysNew is for the layered coding, which has no symbol for sameTime.
	alwaysNew        bool
	sequences        [4]sequence
	current, newest  uint32
	multiple, events *model
	residuals        residuals
}

func (g *gpsTime) start(first []byte) {
	*g = gpsTime{alwaysNew: g.alwaysNew}
	g.sequences[0].time = le.Uint64(first)
}

func (g *gpsTime) decode(d *decoder, value []byte) {
	// An encoder moves once for a point. The limit keeps damaged data from moving for ever.
	for range len(g.sequences) {
		if !g.advance(d) {
			break
		}
	}
	le.PutUint64(value, g.sequences[g.current].time)
}

// advance either finds the time, or moves to another sequence.
func (g *gpsTime) advance(d *decoder) (moved bool) {
	s, absent := &g.sequences[g.current], oneIf(g.alwaysNew)
	var event uint32
	if s.step == 0 {
		event = d.symbol(&g.events, int(6-absent)) + absent
	} else {
		symbol := d.symbol(&g.multiple, g.symbols())
		if symbol <= lastMultiple {
			expected, context := s.expect(int32(symbol))
			step := expected + d.residual(&g.residuals, context, 32)
			s.learn(int32(symbol), step)
			s.time += uint64(step)
			return false
		}
		// This alphabet has no firstStep.
		if event = symbol - lastMultiple + absent; event == firstStep {
			event = sameTime
		}
	}
	switch event {
	case sameTime:
	case firstStep:
		s.step, s.misses = d.residual(&g.residuals, 0, 32), 0
		s.time += uint64(s.step)
	case newSequence:
		high := uint32(s.time>>32) + uint32(d.residual(&g.residuals, 8, 32))
		g.startSequence(uint64(high)<<32 | uint64(d.raw(32)))
	default:
		g.current = (g.current + event - newSequence) % 4
	}
	return event > newSequence
}

func (g *gpsTime) encode(e *encoder, _, value []byte) {
	time, s := le.Uint64(value), &g.sequences[g.current]
	step, near := shortStep(s.time, time)
	if !near {
		if !g.encodeMove(e, time) {
			return
		}
		s = &g.sequences[g.current]
		step = int32(time - s.time)
	}
	switch {
	case step == 0 && !g.alwaysNew:
		g.encodeEvent(e, sameTime)
	case s.step == 0:
		g.encodeEvent(e, firstStep)
		e.residual(&g.residuals, 0, 32, step)
		s.step, s.misses = step, 0
	default:
		symbol := s.symbolFor(step)
		e.symbol(&g.multiple, g.symbols(), uint32(symbol))
		expected, context := s.expect(symbol)
		e.residual(&g.residuals, context, 32, step-expected)
		s.learn(symbol, step)
	}
	s.time = time
}

// encodeMove goes to another sequence that is near a time. Failing that, it starts one at that time.
func (g *gpsTime) encodeMove(e *encoder, time uint64) (found bool) {
	for ahead := uint32(1); ahead < 4; ahead++ {
		other := (g.current + ahead) % 4
		if _, near := shortStep(g.sequences[other].time, time); near {
			g.encodeEvent(e, newSequence+ahead)
			g.current = other
			return true
		}
	}
	g.encodeEvent(e, newSequence)
	e.residual(&g.residuals, 8, 32, int32(time>>32-g.sequences[g.current].time>>32))
	e.raw(32, uint32(time))
	g.startSequence(time)
	return false
}

func (g *gpsTime) encodeEvent(e *encoder, event uint32) {
	absent := oneIf(g.alwaysNew)
	if g.sequences[g.current].step == 0 {
		e.symbol(&g.events, int(6-absent), event-absent)
	} else { // sameTime has the place of firstStep
		e.symbol(&g.multiple, g.symbols(), lastMultiple+max(event, firstStep)-absent)
	}
}

// symbols returns the number of multiples and events together.
func (g *gpsTime) symbols() int { return int(lastMultiple + 6 - oneIf(g.alwaysNew)) }

// startSequence replaces the oldest.
func (g *gpsTime) startSequence(time uint64) {
	g.newest = (g.newest + 1) % 4
	g.current = g.newest
	g.sequences[g.current] = sequence{time: time}
}
