// Package parallel spreads numbered jobs over goroutines.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// Workers returns how many goroutines For uses.
func Workers(threads, jobs int) int { return max(1, min(threads, jobs)) }

// For calls do for each job in [0, jobs), and returns when all are done. Jobs
// are claimed in order, as workers come free. worker is below
// Workers(threads, jobs), and no two running calls share it, so it can index
// scratch memory. The caller's goroutine is worker 0.
func For(threads, jobs int, do func(worker, job int)) {
	workers := Workers(threads, jobs)
	if workers == 1 {
		for job := range jobs {
			do(0, job)
		}
		return
	}
	t := &task{do: do, jobs: int64(jobs)}
	t.asleep.Add(1)
	for range workers - 1 {
		if claimLingerer() {
			offers <- t
		} else {
			go help(t)
		}
	}
	t.work(0)
	// Waiting for jobs rather than for workers means that a thread which wakes
	// too late to be of use delays nobody.
	if !spin(func() bool { return t.finished.Load() == t.jobs }) {
		t.asleep.Wait()
	}
}

// Try is [For] for jobs that can fail. It returns the first error, and starts no job after it.
func Try(threads, jobs int, do func(job int) error) error {
	var failed atomic.Pointer[error]
	For(threads, jobs, func(_, job int) {
		if failed.Load() != nil {
			return
		}
		if err := do(job); err != nil {
			failed.CompareAndSwap(nil, &err)
		}
	})
	if err := failed.Load(); err != nil {
		return *err
	}
	return nil
}

type task struct {
	do                      func(worker, job int)
	jobs                    int64
	next, finished, helpers atomic.Int64
	asleep                  sync.WaitGroup
}

func (t *task) work(worker int) {
	for job := t.next.Add(1) - 1; job < t.jobs; job = t.next.Add(1) - 1 {
		t.do(worker, int(job))
		if t.finished.Add(1) == t.jobs {
			t.asleep.Done()
		}
	}
}

// A frame is hundreds of short loops, and waking a thread takes as long as many of them do. So a
// helper lingers for the next loop before it ends.
const linger = 300 * time.Microsecond

var (
	lingering atomic.Int64
	offers    = make(chan *task, 1024) // one for each lingerer that has been claimed
)

func claimLingerer() bool {
	for n := lingering.Load(); n > 0; n = lingering.Load() {
		if lingering.CompareAndSwap(n, n-1) {
			return true
		}
	}
	return false
}

func help(t *task) {
	for {
		t.work(int(t.helpers.Add(1)))
		lingering.Add(1)
		offered := spin(func() bool {
			select {
			case t = <-offers:
				return true
			default:
				return false
			}
		})
		if !offered {
			if claimLingerer() {
				return
			}
			t = <-offers // a caller has counted on this one
		}
	}
}

// spin polls until done reports true, or for the time of linger. It gives way to other goroutines.
func spin(done func() bool) bool {
	for start := time.Now(); time.Since(start) < linger; runtime.Gosched() {
		for range 1 << 10 {
			if done() {
				return true
			}
		}
	}
	return false
}

// Chunks returns the number of ranges that Ranges cuts n items into.
func Chunks(n, size int) int { return (n + size - 1) / size }

// Ranges calls do for each range of at most size items in [0, n).
func Ranges(threads, n, size int, do func(lo, hi int)) {
	For(threads, Chunks(n, size), func(_, job int) {
		do(job*size, min(n, (job+1)*size))
	})
}
