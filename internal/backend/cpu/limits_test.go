package cpu

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// steady is a thread that does one unit of work each microsecond, in jobs that straddle the windows.
func steady(from, to time.Duration) (t timeline) {
	const job = 70 * time.Microsecond
	for at := from; at < to; at += job {
		end := min(at+job, to)
		t.add(at, end, float64((end - at).Microseconds()))
	}
	return t
}

func TestALimitIsTheBestWindowOfAllThreadsTogether(t *testing.T) {
	t.Parallel()
	const one, half = 1e6, limitRun / 2
	var stalled timeline
	stalled.add(0, 2*limitRun, float64((2 * limitRun).Microseconds()))
	for name, c := range map[string]struct {
		threads []timeline
		want    float64
	}{
		"both run throughout":    {[]timeline{steady(0, limitRun), steady(0, limitRun)}, 2 * one},
		"one starts late":        {[]timeline{steady(0, limitRun), steady(limitRun-limitWindow, limitRun)}, 2 * one},
		"they share a core":      {[]timeline{steady(0, half), steady(half, limitRun)}, one},
		"a job outlasts the run": {[]timeline{stalled}, one},
	} {
		assert.InEpsilon(t, c.want, busiestRate(c.threads), 1e-9, name)
	}
}
