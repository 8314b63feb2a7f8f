package cpu

import (
	"slices"
	"time"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/parallel"
)

// A limit is the most work that all threads together do in one window of an unbroken run.
const (
	// limitRun lets the clock rise, the wide units wake, and the system move each thread to a core of its own.
	limitRun = 100 * time.Millisecond
	// limitWindow can fall between the bursts of another program, and still holds many jobs.
	limitWindow = 2 * time.Millisecond
)

// MeasureLimits implements backend.Limited.
func (b *Backend) MeasureLimits(dtype backend.DType) backend.Limits {
	floats, integers := b.Kernels.FloatPeak(dtype == backend.BFloat16), b.Kernels.IntegerPeak()
	l := backend.Limits{FloatOps: b.peak(floats), IntegerOps: b.peak(integers), Bytes: b.bandwidth()}
	// Again, since another program can hold a core for the whole of one run.
	l.FloatOps = max(l.FloatOps, b.peak(floats))
	l.IntegerOps = max(l.IntegerOps, b.peak(integers))
	return l
}

func (b *Backend) peak(multiply func(rounds int) (mulAdds int)) float64 {
	const rounds = 1 << 14 // tens of microseconds, against tens of nanoseconds to read the clock
	return b.bestRate(func(_, _ int) int { return 2 * multiply(rounds) })
}

func (b *Backend) bandwidth() float64 {
	const block, leastBlocks = 1 << 16, 256 // of float32: two arrays, each larger than most caches
	perThread := parallel.Chunks(leastBlocks, b.threads)
	x := make([]float32, b.threads*perThread*block)
	y := make([]float32, len(x))
	// Each page is touched before the run, which would otherwise time the system's page faults.
	parallel.Ranges(b.threads, len(x), perThread*block, func(lo, hi int) {
		fill(x[lo:hi], 1)
		fill(y[lo:hi], 1)
	})
	return b.bestRate(func(thread, job int) int {
		start := (thread*perThread + job%perThread) * block
		b.Kernels.AddScaled(y[start:][:block], x[start:][:block], 1)
		return 3 * 4 * block // two are read and one is written
	})
}

// bestRate repeats a short job on every thread, and returns the most work in a second.
// No thread waits for another, so one that starts late or is interrupted spoils only those windows.
func (b *Backend) bestRate(do func(thread, job int) (work int)) float64 {
	lines := make([]timeline, b.threads)
	start := time.Now()
	parallel.For(b.threads, b.threads, func(_, thread int) {
		for job, from := 0, time.Duration(0); from < limitRun; job++ {
			work := do(thread, job)
			to := max(time.Since(start), from+1)
			lines[thread].add(from, to, float64(work))
			from = to
		}
	})
	return busiestRate(lines)
}

// timeline is the work that one thread did in each window.
type timeline [limitRun / limitWindow]float64

// add spreads a job's work evenly over the time that it took.
func (t *timeline) add(from, to time.Duration, work float64) {
	for at := from; at < min(to, limitRun); {
		end := min(to, at.Truncate(limitWindow)+limitWindow)
		t[at/limitWindow] += work * float64(end-at) / float64(to-from)
		at = end
	}
}

// busiestRate sums the threads within a window. The sum of each one's own best would count a shared core twice.
func busiestRate(lines []timeline) float64 {
	var total timeline
	for i := range lines {
		for window, work := range &lines[i] {
			total[window] += work
		}
	}
	return slices.Max(total[:]) / limitWindow.Seconds()
}
