package bench

import (
	"math"
	"runtime/debug"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/tensor"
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
func (e *Environment) measureLimits(b backend.Core, precision tensor.DType) {
	limited, ok := b.(backend.Limited)
	if !ok {
		return
	}
	debug.FreeOSMemory() // or the collector would take a core in the middle
	raise := func(giga *float64, rate float64) { *giga = max(*giga, math.Round(rate/1e8)/10) }
	l := limited.MeasureLimits(backend.DType(precision))
	raise(&e.PeakGFLOPS, l.FloatOps)
	raise(&e.PeakInt8GOPS, l.IntegerOps)
	raise(&e.BandwidthGBS, l.Bytes)
}

// demand is what a case asks of one of the machine's limits.
type demand struct {
	name  string
	limit *float64 // in the Environment
	rate  float64  // that the case reached, in the same unit
}

// demands returns nothing if there are no limits or no time, or if the case leaves out some of its work.
func (e *Environment) demands(w work, ms float64) []demand {
	peak := &e.PeakGFLOPS
	if w.integer {
		peak = &e.PeakInt8GOPS
	}
	if w.shortcuts || *peak == 0 || e.BandwidthGBS == 0 || ms == 0 {
		return nil
	}
	return []demand{
		{"memory", &e.BandwidthGBS, float64(w.bytes) / 1e6 / ms},
		{"arithmetic", peak, float64(w.flop) / 1e6 / ms},
	}
}

func (d demand) exceedsLimit() bool { return d.rate > *d.limit }

// isOutrun reports whether a case was faster than a limit allows.
func (e *Environment) isOutrun(w work, ms float64) bool {
	return slices.ContainsFunc(e.demands(w, ms), demand.exceedsLimit)
}

// setShares takes each result's work. A case that outran a limit has shown that the machine can do
// that much, so its rate becomes the limit for every case, and its result says so.
func (r *Report) setShares(works []work) {
	measured := r.Environment
	for i, w := range works {
		result := &r.Results[i]
		result.RaisedLimit = measured.isOutrun(w, result.MedianMS)
		for _, d := range r.Environment.demands(w, result.MedianMS) {
			if d.exceedsLimit() {
				*d.limit = math.Ceil(10*d.rate) / 10
			}
		}
	}
	for i, w := range works {
		r.Results[i].setShare(w, r.Environment)
	}
}

func (r *Result) setShare(w work, machine Environment) {
	most := -1.0
	for _, d := range machine.demands(w, r.MedianMS) {
		if share := d.rate / *d.limit; share > most {
			most = share
			r.Limit, r.Share = d.name, math.Round(1e3*share)/1e3
		}
	}
}
