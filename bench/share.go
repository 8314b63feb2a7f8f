package bench

import (
	"math"

	"github.com/golattice/go-lattice/internal/backend"
)

// work is what one run of a job does, to be set against the machine's limits.
type work struct {
	// flop is the useful arithmetic, and bytes what must be read and written at the least.
	flop, bytes int64
	integer     bool // whether the arithmetic is in int8
	// shortcuts says that the back end may skip much of the arithmetic, so that the peak is no limit.
	shortcuts bool
}

// measureLimits raises the limits to what b reaches now. Other programs can only lower a rate,
// and a peak that was taken in a busy moment alone would flatter every case.
func (e *Environment) measureLimits(b backend.Core) {
	limited, ok := b.(backend.Limited)
	if !ok {
		return
	}
	raise := func(giga *float64, rate float64) { *giga = max(*giga, math.Round(rate/1e8)/10) }
	l := limited.MeasureLimits()
	raise(&e.PeakGFLOPS, l.FloatOps)
	raise(&e.PeakInt8GOPS, l.IntegerOps)
	raise(&e.BandwidthGBS, l.Bytes)
}

func (r *Result) setShare(w work, machine Environment) {
	peak := machine.PeakGFLOPS
	if w.integer {
		peak = machine.PeakInt8GOPS
	}
	if w.shortcuts || peak == 0 || machine.BandwidthGBS == 0 || r.MedianMS == 0 {
		return
	}
	arithmetic, memory := float64(w.flop)/1e9/peak, float64(w.bytes)/1e9/machine.BandwidthGBS
	if r.Limit = "memory"; arithmetic > memory {
		r.Limit = "arithmetic"
	}
	r.Share = math.Round(max(arithmetic, memory)*1e6/r.MedianMS) / 1e3
}
