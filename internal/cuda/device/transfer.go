package device

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"

	"github.com/golattice/go-lattice/internal/cuda/driver"
)

const (
	// A small transfer goes in line with the kernels, since there is nothing to gain from running beside them.
	smallTransfer = 64 << 10
	// A larger one than this goes in pieces.
	largestTransfer = 64 << 20

	mostLanes, mostPinned = 32, 4 * largestTransfer
)

// lane is what a transfer in flight has to itself. So one frame's copies run while another's kernels do.
type lane struct {
	stream      driver.Stream // the main one, while the lane is small
	ready, done driver.Event
	pinned      []byte
	// landing takes an upload while kernels may still be using its destination, which the pool has handed out again.
	landing driver.Ptr
	// unread is a download in pinned that nobody has asked for yet.
	unread *Later
}

// lanes is a device's. An idle one may not be done yet.
type lanes struct {
	driver driver.Driver

	mu     sync.Mutex
	idle   []*lane // oldest first
	all    []*lane
	pinned int // bytes
}

// with lends a lane that has room. One that has failed may still be in use by the card, so it is not lent again.
func (ls *lanes) with(bytes int, use func(*lane) error) error {
	l, err := ls.take(max(smallTransfer, 1<<bits.Len(uint(bytes-1))))
	if err == nil {
		err = use(l)
	}
	if err == nil {
		ls.mu.Lock()
		defer ls.mu.Unlock()
		ls.idle = append(ls.idle, l)
	}
	return err
}

func (ls *lanes) take(size int) (*lane, error) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for i, l := range slices.Backward(ls.idle) { // so each frame takes the lanes that the last has made ready
		if len(l.pinned) != size {
			continue
		}
		if done, err := ls.driver.Reached(l.done); done || err != nil {
			return ls.reuse(i), err
		}
	}
	if len(ls.idle) == 0 || len(ls.all) < mostLanes && ls.pinned+size <= mostPinned {
		return ls.newLane(size)
	}
	oldest := max(slices.IndexFunc(ls.idle, func(l *lane) bool { return len(l.pinned) == size }), 0)
	if err := ls.driver.Wait(ls.idle[oldest].done); err != nil {
		return nil, err
	}
	l := ls.reuse(oldest)
	return l, ls.resize(l, size)
}

func (ls *lanes) reuse(i int) *lane {
	l := ls.idle[i]
	ls.idle = slices.Delete(ls.idle, i, i+1)
	if l.unread != nil {
		l.unread.collect()
	}
	return l
}

func (ls *lanes) newLane(size int) (*lane, error) {
	ready, errReady := ls.driver.NewEvent()
	done, errDone := ls.driver.NewEvent()
	if err := cmp.Or(errReady, errDone); err != nil {
		return nil, err
	}
	l := &lane{ready: ready, done: done}
	ls.all = append(ls.all, l)
	return l, ls.resize(l, size)
}

// resize frees the lane's memory, with a size of 0.
func (ls *lanes) resize(l *lane, size int) (err error) {
	if len(l.pinned) == size {
		return nil
	}
	if err = ls.freeLanding(l); l.pinned != nil {
		err = cmp.Or(err, ls.driver.FreePinned(l.pinned))
	}
	ls.pinned -= len(l.pinned)
	l.pinned = nil
	if err == nil && size > smallTransfer && l.stream == driver.Main {
		l.stream, err = ls.driver.NewStream()
	}
	if err == nil && size > 0 {
		l.pinned, err = ls.driver.AllocPinned(size)
		ls.pinned += len(l.pinned)
	}
	return err
}

// drain gives back what the idle lanes hold of the card's memory.
func (ls *lanes) drain() (err error) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for _, l := range ls.idle {
		err = cmp.Or(err, ls.freeLanding(l))
	}
	return err
}

func (ls *lanes) freeLanding(l *lane) (err error) {
	if l.landing != 0 {
		err, l.landing = ls.driver.Free(l.landing), 0
	}
	return err
}

func (ls *lanes) close() (err error) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for _, l := range ls.all {
		err = cmp.Or(err, ls.resize(l, 0))
	}
	ls.idle, ls.all = nil, nil
	return err
}

// inOrder takes steps until one fails.
func inOrder(steps ...func() error) (err error) {
	for i := 0; err == nil && i < len(steps); i++ {
		err = steps[i]()
	}
	return err
}

// follow makes a stream wait for what another has queued.
func (ls *lanes) follow(l *lane, s, other driver.Stream) error {
	if err := ls.driver.Record(l.ready, other); err != nil {
		return err
	}
	return ls.driver.Await(s, l.ready)
}

// upload is done with src when it returns, but does not wait for the card.
func (ls *lanes) upload(dst driver.Ptr, src []byte) error {
	d := ls.driver
	return ls.with(len(src), func(l *lane) error {
		staged := l.pinned[:copy(l.pinned, src)]
		if len(src) > smallTransfer && l.landing == 0 {
			l.landing, _ = d.Alloc(len(l.pinned)) // with no room for it, the copy goes in line
		}
		finish := func() error { return d.Record(l.done, driver.Main) }
		if len(src) <= smallTransfer || l.landing == 0 {
			return inOrder(func() error { return d.Upload(dst, staged, driver.Main) }, finish)
		}
		return inOrder(
			func() error { return d.Upload(l.landing, staged, l.stream) },
			func() error { return ls.follow(l, driver.Main, l.stream) },
			func() error { return d.Copy(dst, l.landing, len(src)) },
			finish,
		)
	})
}

func (ls *lanes) download(dst []byte, src driver.Ptr) error {
	d := ls.driver
	return ls.with(len(dst), func(l *lane) error {
		stream := driver.Main
		if len(dst) > smallTransfer {
			stream = l.stream
			if err := ls.follow(l, stream, driver.Main); err != nil {
				return err
			}
		}
		err := inOrder(
			func() error { return d.Download(l.pinned[:len(dst)], src, stream) },
			func() error { return d.Record(l.done, stream) },
			func() error { return d.Wait(l.done) },
		)
		copy(dst, l.pinned)
		return err
	})
}

// Later is a download that costs no wait, if the host has waited for later work by the time that it is wanted.
type Later struct {
	lanes *lanes
	lane  *lane // until it is collected
	data  []byte
}

func (ls *lanes) downloadLater(src driver.Ptr, bytes int) (*Later, error) {
	later := &Later{lanes: ls, data: make([]byte, bytes)}
	return later, ls.with(bytes, func(l *lane) error {
		later.lane, l.unread = l, later
		return inOrder(
			func() error { return ls.driver.Download(l.pinned[:bytes], src, driver.Main) },
			func() error { return ls.driver.Record(l.done, driver.Main) },
		)
	})
}

func (l *Later) collect() {
	copy(l.data, l.lane.pinned)
	l.lane.unread, l.lane = nil, nil
}

// Bytes returns what was read.
func (l *Later) Bytes() ([]byte, error) {
	l.lanes.mu.Lock()
	defer l.lanes.mu.Unlock()
	if l.lane != nil {
		if err := waitFor(l.lanes.driver, l.lane.done); err != nil {
			return nil, err
		}
		l.collect()
	}
	return l.data, nil
}

// waitFor blocks only if it has to.
func waitFor(d driver.Driver, e driver.Event) error {
	if reached, err := d.Reached(e); reached || err != nil {
		return err
	}
	return d.Wait(e)
}
