package driver

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/cuda/driver/standin"
	"github.com/golattice/go-lattice/internal/fault"
)

//go:embed testdata/record.ptx
var recordPTX string

// record is what that kernel writes.
type record struct {
	Out         Ptr
	Narrow      int32
	Real        float32
	Wide        int64
	Grid, Block [3]uint32
}

const recordSize = 48

func TestConformanceOnStandIn(t *testing.T) {
	if !inChild(t, buildStandIn(t)) {
		return
	}
	assert.Equal(t, Card{Name: standin.CardName, Capability: 86, Memory: 8 << 30, Multiprocessors: 46, Version: 12090}, open(t).Card())
	conform(t, func(t *testing.T) {
		assert.Equal(t, standin.Live{References: 1}, ownReport(t).Live)
	})
}

func TestConformanceOnCard(t *testing.T) {
	d, err := Open()
	if err == nil {
		t.Logf("%s on %+v", Binding, d.Card())
		// The reference keeps the context, which is slow to make, between the cases.
		defer func() { assert.NoError(t, d.Close()) }()
		if d.Card().Name == standin.CardName {
			err = errors.New("the driver is the stand-in")
		}
	}
	if err != nil {
		require.NotEqual(t, "1", os.Getenv("LATTICE_REQUIRE_CUDA"), "LATTICE_REQUIRE_CUDA asks for a card: %v", err)
		t.Skipf("no card: %v", err)
	}
	conform(t, func(*testing.T) {})
}

// conform runs each case on a Driver of its own, and calls after once that is closed.
func conform(t *testing.T, after func(*testing.T)) {
	for _, c := range []struct {
		name string
		run  func(*testing.T, Driver)
	}{
		{"card", describesCard},
		{"copies", copiesAtOffsets},
		{"streams", copiesOnStreams},
		{"fill", fillsRange},
		{"launch", passesArguments},
		{"refusals", survivesRefusals},
		{"memory", recoversFromNoMemory},
		{"time", timesWork},
		{"goroutines", servesGoroutines},
		{"close", refusesAfterClose},
		{"close-in-use", closesInUse},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Cleanup(func() { after(t) })
			c.run(t, open(t))
		})
	}
}

func open(t *testing.T) Driver {
	t.Helper()
	d, err := Open()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, d.Close()) })
	return d
}

func alloc(t *testing.T, d Driver, size int) Ptr {
	t.Helper()
	p, err := d.Alloc(size)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, d.Free(p)) })
	require.NotZero(t, p)
	require.Zero(t, p%256)
	return p
}

// staged lends pinned memory, and waits before it frees that.
func staged(d Driver, size int, use func(pinned []byte) error) error {
	pinned, err := d.AllocPinned(size)
	if err != nil {
		return err
	}
	err = use(pinned)
	errFree := d.FreePinned(pinned)
	if e, ok := errors.AsType[*Error](errFree); ok && e.Call == "cuCtxPushCurrent" {
		_ = d.FreePinned(pinned) // The first may not have reached the driver.
	}
	return cmp.Or(err, errFree)
}

func send(d Driver, dst Ptr, src []byte) error {
	return staged(d, len(src), func(pinned []byte) error { return d.Upload(dst, pinned[:copy(pinned, src)], Main) })
}

func fetch(d Driver, dst []byte, src Ptr) error {
	return staged(d, len(dst), func(pinned []byte) error {
		err := cmp.Or(d.Download(pinned, src, Main), d.Sync())
		copy(dst, pinned)
		return err
	})
}

func download(t *testing.T, d Driver, p Ptr, size int) []byte {
	t.Helper()
	got := make([]byte, size)
	require.NoError(t, fetch(d, got, p))
	return got
}

// timed runs some work between two events.
func timed(d Driver, work func() error) (time.Duration, error) {
	start, errStart := d.NewEvent()
	end, errEnd := d.NewEvent()
	if err := cmp.Or(errStart, errEnd); err != nil {
		return 0, err
	}
	if err := cmp.Or(d.Record(start, Main), work(), d.Record(end, Main), d.Wait(end)); err != nil {
		return 0, err
	}
	return d.Elapsed(start, end)
}

func loadRecord(d Driver) (Function, error) {
	m, err := d.Load(recordPTX)
	if err != nil {
		return 0, err
	}
	return d.Function(m, "record")
}

// launch runs the kernel so that it should write r.
func (r record) launch(d Driver, f Function) error {
	const unused = 0xdeadbeef << 32 // The driver must not read past a narrow argument.
	return d.Launch(f, [2]int{int(r.Grid[0]), int(r.Grid[1])}, int(r.Block[0]), []uint64{
		uint64(r.Out), unused | uint64(uint32(r.Narrow)), unused | uint64(math.Float32bits(r.Real)), uint64(r.Wide),
	})
}

// roundTrip launches the kernel and compares what it wrote with r.
func (r record) roundTrip(d Driver, f Function) error {
	var raw [recordSize]byte
	if err := cmp.Or(r.launch(d, f), fetch(d, raw[:], r.Out)); err != nil {
		return err
	}
	var got record
	if _, err := binary.Decode(raw[:], binary.LittleEndian, &got); err != nil {
		return err
	}
	if got != r {
		return fmt.Errorf("the kernel saw %+v, not %+v", got, r)
	}
	return nil
}

func sample(out Ptr) record {
	return record{out, -7, 1.5, -0x123456789abcdef, [3]uint32{5, 3, 1}, [3]uint32{96, 1, 1}}
}

// requireStatus checks that err is an *Error of one line, and returns it.
func requireStatus(t *testing.T, err error, want ...Status) *Error {
	t.Helper()
	var e *Error
	require.ErrorAs(t, err, &e)
	require.Contains(t, want, e.Status, "%v", err)
	require.NotContains(t, err.Error(), "\n")
	return e
}

func describesCard(t *testing.T, d Driver) {
	card := d.Card()
	assert.Regexp(t, `^[[:print:]]+$`, card.Name)
	assert.GreaterOrEqual(t, card.Capability, 75)
	assert.Greater(t, card.Memory, int64(1<<30))
	assert.GreaterOrEqual(t, card.Version, 11000)
	assert.Positive(t, card.Multiprocessors)
	free, err := d.FreeMemory()
	require.NoError(t, err)
	assert.Positive(t, free)
	assert.LessOrEqual(t, free, card.Memory)
}

func copiesAtOffsets(t *testing.T, d Driver) {
	const size = 1 << 20
	p := alloc(t, d, size)
	want := make([]byte, size)
	random := rand.NewChaCha8([32]byte{})
	for _, span := range [][2]int{{0, size}, {0, 1}, {size - 1, size}, {3, 1000}, {255, 257}, {4097, 300_000}} {
		from, to := span[0], span[1]
		_, _ = random.Read(want[from:to])
		require.NoError(t, send(d, p+Ptr(from), want[from:to]))
		require.True(t, bytes.Equal(want, download(t, d, p, size)), "after an upload to %v", span)
		require.True(t, bytes.Equal(want[from:to], download(t, d, p+Ptr(from), to-from)), "download of %v", span)
	}
}

// relay takes bytes up on a side stream, copies them on the main one, and brings them down on the side again.
func relay(d Driver, p Ptr) error {
	side, errStream := d.NewStream()
	e, errEvent := d.NewEvent()
	if err := cmp.Or(errStream, errEvent); err != nil {
		return err
	}
	return staged(d, 8, func(pinned []byte) error {
		copy(pinned, "abcd....")
		err := cmp.Or(
			d.Upload(p, pinned[:4], side), d.Record(e, side), d.Await(Main, e),
			d.Copy(p+4, p, 4), d.Record(e, Main), d.Await(side, e),
			d.Download(pinned[4:], p+4, side), d.Record(e, side), d.Wait(e))
		reached, errQuery := d.Reached(e)
		if err = cmp.Or(err, errQuery); err == nil && (!reached || string(pinned) != "abcdabcd") {
			return fmt.Errorf("reached %v, with %q", reached, pinned)
		}
		return err
	})
}

func copiesOnStreams(t *testing.T, d Driver) { require.NoError(t, relay(d, alloc(t, d, 8))) }

func fillsRange(t *testing.T, d Driver) {
	p := alloc(t, d, 8)
	require.NoError(t, d.Fill(p, 0, 8))
	require.NoError(t, d.Fill(p+1, 0xfe, 5))
	assert.Equal(t, []byte{0, 0xfe, 0xfe, 0xfe, 0xfe, 0xfe, 0, 0}, download(t, d, p, 8))
}

func passesArguments(t *testing.T, d Driver) {
	f, err := loadRecord(d)
	require.NoError(t, err)
	p := alloc(t, d, 2*recordSize)
	for _, r := range []record{
		sample(p),
		{p + recordSize, math.MinInt32, -math.MaxFloat32, math.MaxInt64, [3]uint32{70_000, 1, 1}, [3]uint32{1, 1, 1}},
		{p, math.MaxInt32, 1e-30, 1 << 32, [3]uint32{1, 65_535, 1}, [3]uint32{32, 1, 1}},
		{p, 0, 0, 0, [3]uint32{1, 1, 1}, [3]uint32{1024, 1, 1}},
	} {
		require.NoError(t, r.roundTrip(d, f))
	}
	// Free and Close have to wait for this one.
	require.NoError(t, sample(p).launch(d, f))
}

func survivesRefusals(t *testing.T, d Driver) {
	_, err := d.Load(strings.Replace(recordPTX, ".target sm_75", ".target sm_999", 1))
	t.Log(requireStatus(t, err, 200, 209, 218, 222))

	m, err := d.Load(recordPTX)
	require.NoError(t, err)
	_, err = d.Function(m, "absent")
	require.ErrorContains(t, requireStatus(t, err, 500), "absent")

	f, err := d.Function(m, "record")
	require.NoError(t, err)
	p := alloc(t, d, recordSize)
	// Where int has 64 bits, the last width would pass for 1.
	for _, size := range [][3]int{{1, 1, 1025}, {1, 65_536, 1}, {0, 1, 1}, {1, 1, -1}, {math.MinInt + 1, 1, 1}} {
		err := d.Launch(f, [2]int(size[:2]), size[2], []uint64{uint64(p), 0, 0, 0})
		assert.Equal(t, "cuLaunchKernel", requireStatus(t, err, invalidValue).Call)
	}
	require.NoError(t, sample(p).roundTrip(d, f))
}

func recoversFromNoMemory(t *testing.T, d Driver) {
	p, err := d.Alloc(int(2 * d.Card().Memory))
	require.ErrorIs(t, requireStatus(t, err, OutOfMemory), fault.ErrNoMemory)
	assert.Zero(t, p)
	fillsRange(t, d)
}

func timesWork(t *testing.T, d Driver) {
	const pause = 20 * time.Millisecond
	p := alloc(t, d, 1024)
	var inner time.Duration
	start := time.Now()
	outer, err := timed(d, func() (err error) {
		inner, err = timed(d, func() error {
			// The card has passed the first event when Sync returns.
			err := d.Sync()
			time.Sleep(pause)
			return cmp.Or(err, d.Fill(p, 1, 1024))
		})
		return err
	})
	require.NoError(t, err)
	assert.Greater(t, inner, pause/2)
	assert.GreaterOrEqual(t, outer, inner)
	assert.Less(t, outer, time.Since(start)+pause)
}

func servesGoroutines(t *testing.T, d Driver) {
	f, err := loadRecord(d)
	require.NoError(t, err)
	step := func(id int) error {
		p, err := d.Alloc(recordSize)
		if err != nil {
			return err
		}
		r := sample(p)
		r.Narrow = int32(id)
		_, err = timed(d, func() error {
			runtime.Gosched()
			return r.roundTrip(d, f)
		})
		return cmp.Or(err, d.Free(p))
	}
	var wg sync.WaitGroup
	errs := make([]error, 16)
	for g := range errs {
		wg.Go(func() {
			// A goroutine that ends while locked takes its thread with it, so the
			// others keep meeting threads that the driver has never seen.
			if g%2 == 0 {
				runtime.LockOSThread()
			}
			for i := range 5 + 2*g {
				errs[g] = cmp.Or(errs[g], step(1000*g+i))
			}
			runtime.GC()
		})
	}
	wg.Wait()
	require.NoError(t, errors.Join(errs...))
}

func refusesAfterClose(t *testing.T, d Driver) {
	other := open(t)
	f, err := loadRecord(d)
	require.NoError(t, err)
	p := alloc(t, other, recordSize)
	card := d.Card()
	require.NoError(t, sample(p).launch(d, f))
	require.NoError(t, d.Close())
	require.NoError(t, d.Close())

	_, errLoad := d.Load(recordPTX)
	_, errFunction := d.Function(0, "record")
	_, errAlloc := d.Alloc(1)
	_, errTime := timed(d, func() error { return assert.AnError })
	for _, err := range []error{
		errLoad, errFunction, errAlloc, errTime,
		d.Free(p), d.Upload(p, []byte{0}, Main), d.Download([]byte{0}, p, Main), d.Fill(p, 0, 1), sample(p).launch(d, f), d.Sync(),
	} {
		require.ErrorContains(t, requireStatus(t, err, contextDestroyed), "closed")
	}
	assert.Equal(t, card, d.Card())
	fillsRange(t, other)
}

func closesInUse(t *testing.T, d Driver) {
	var wg, started sync.WaitGroup
	errs := make([]error, 4)
	started.Add(len(errs))
	for i := range errs {
		wg.Go(func() {
			_, errs[i] = timed(d, d.Sync)
			started.Done()
			for errs[i] == nil {
				_, errs[i] = timed(d, d.Sync)
			}
		})
	}
	started.Wait()
	_, err := timed(d, d.Close)
	wg.Wait()
	for _, err := range append(errs, err) {
		require.ErrorContains(t, requireStatus(t, err, contextDestroyed), "closed")
	}
}
