package sim_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/cuda/driver"
	"github.com/golattice/go-lattice/internal/cuda/ptx"
	"github.com/golattice/go-lattice/internal/cuda/sim"
)

// raise adds its second argument to one byte for each thread.
const raise = `.version 8.2
.target sm_80
.address_size 64
.visible .entry raise(.param .u64 data, .param .u16 by)
{
	.reg .b16 %h<2>; .reg .b32 %t; .reg .b64 %a;
	ld.param.u64 %a, [data];
	ld.param.u16 %h1, [by];
	mov.u32 %t, %tid.x;
	mad.wide.u32 %a, %t, 1, %a;
	ld.global.u8 %h0, [%a];
	add.u16 %h0, %h0, %h1;
	st.global.u8 [%a], %h0;
}`

var oneBlock = [2]int{1, 1}

// Errors are dropped here for brevity, except the one on show.
func Example() {
	d := sim.New(sim.Config{})
	m, _ := d.Load(raise)
	f, _ := d.Function(m, "raise")
	p, _ := d.Alloc(3)
	text := []byte("HAL")
	_ = d.Upload(p, text, driver.Main)
	_ = d.Launch(f, oneBlock, 3, []uint64{uint64(p), 1})
	_ = d.Download(text, p, driver.Main)
	_ = d.Sync()
	fmt.Println(string(text))

	err := d.Launch(f, oneBlock, 4, []uint64{uint64(p), 1})
	if fault, ok := errors.AsType[*ptx.Fault](err); ok {
		fmt.Printf("line %d, thread %d: %v\n", fault.Line, fault.Thread, fault.Err)
	}
	// Output:
	// IBM
	// line 11, thread 3: out of bounds: global read of 1 bytes at 0x800000103, offset 3 in an allocation of 3 bytes
}

func open(t *testing.T, c sim.Config) (*sim.Driver, driver.Function) {
	d := sim.New(c)
	m, err := d.Load(raise)
	require.NoError(t, err)
	f, err := d.Function(m, "raise")
	require.NoError(t, err)
	return d, f
}

func alloc(t *testing.T, d *sim.Driver, n int) driver.Ptr {
	p, err := d.Alloc(n)
	require.NoError(t, err)
	return p
}

func status(t *testing.T, err error) driver.Status {
	t.Helper()
	var e *driver.Error
	require.ErrorAs(t, err, &e)
	return e.Status
}

func TestCard(t *testing.T) {
	assert.Equal(t, driver.Card{Name: "PTX interpreter", Capability: 80, Multiprocessors: 108, Version: 12020, Memory: 4 << 30},
		sim.New(sim.Config{}).Card())
}

func TestLoad(t *testing.T) {
	_, err := sim.New(sim.Config{Capability: 75}).Load(raise)
	assert.EqualValues(t, 218, status(t, err))
	_, err = sim.New(sim.Config{Version: 12010}).Load(raise)
	assert.EqualValues(t, 222, status(t, err))

	d := sim.New(sim.Config{Capability: 90})
	_, err = d.Load(strings.Replace(raise, "add.", "frob.", 1))
	require.ErrorAs(t, err, new(*ptx.SyntaxError))
	m, err := d.Load(raise)
	require.NoError(t, err)
	_, err = d.Function(m, "lower")
	assert.EqualValues(t, 500, status(t, err))
	_, err = d.Function(m+1, "raise")
	assert.EqualValues(t, 400, status(t, err))
	assert.EqualValues(t, 400, status(t, d.Launch(0, oneBlock, 1, nil)))
}

func TestAlloc(t *testing.T) {
	d := sim.New(sim.Config{Memory: 1000})
	p, q := alloc(t, d, 512), alloc(t, d, 488)
	assert.Zero(t, (p|q)%256)
	assert.Greater(t, p, driver.Ptr(1<<32))
	assert.Greater(t, q, p+512)
	assert.EqualValues(t, 1000, d.InUse())

	_, err := d.Alloc(1)
	assert.Equal(t, &driver.Error{Call: "cuMemAlloc", Status: driver.OutOfMemory}, err)
	_, err = d.Alloc(0)
	assert.EqualValues(t, 1, status(t, err))

	require.Error(t, d.Free(p+256))
	require.NoError(t, d.Free(p))
	require.Error(t, d.Free(p))
	assert.NotEqual(t, p, alloc(t, d, 12))

	require.ErrorContains(t, d.Close(), "500 bytes")
	assert.EqualValues(t, 709, status(t, d.Sync()))
	require.NoError(t, d.Close())
}

func TestCopiesAreCheckedToTheByte(t *testing.T) {
	d := sim.New(sim.Config{})
	p := alloc(t, d, 301)
	require.NoError(t, d.Fill(p+1, 7, 200))
	require.NoError(t, d.Upload(p+202, make([]byte, 99), driver.Main))

	got := make([]byte, 200)
	require.NoError(t, d.Download(got, p+1, driver.Main))
	require.NoError(t, d.Sync())
	assert.Equal(t, bytes.Repeat([]byte{7}, 200), got)
	require.ErrorIs(t, d.Download(got, p, driver.Main), ptx.Unwritten)
	require.ErrorIs(t, d.Download(got, p+2, driver.Main), ptx.Unwritten)
	require.ErrorIs(t, d.Download(got, p+101, driver.Main), ptx.Unwritten)

	require.ErrorIs(t, d.Upload(p+102, got, driver.Main), ptx.OutOfBounds)
	require.ErrorIs(t, d.Fill(p-1, 0, 2), ptx.OutOfBounds)
	require.ErrorIs(t, d.Fill(driver.Ptr(uint32(p)), 0, 1), ptx.OutOfBounds)
	assert.EqualValues(t, 1, status(t, d.Fill(p, 0, 0)))
	require.NoError(t, d.Free(p))
	require.ErrorContains(t, d.Download(got, p+1, driver.Main), "freed")
}

func TestRecycle(t *testing.T) {
	d, f := open(t, sim.Config{})
	p := alloc(t, d, 256)
	launch := func(threads int) error { return d.Launch(f, oneBlock, threads, []uint64{uint64(p), 1}) }
	require.NoError(t, d.Fill(p, 0, 256))

	d.Recycle(p, 0)
	require.ErrorIs(t, launch(1), ptx.OutOfBounds)
	d.Recycle(p, 5)
	require.ErrorIs(t, launch(5), ptx.Unwritten)
	require.NoError(t, d.Fill(p, 0, 5))
	require.ErrorIs(t, launch(6), ptx.OutOfBounds)
	require.NoError(t, launch(5))
	d.Recycle(p, 256)
	require.ErrorIs(t, d.Download(make([]byte, 1), p+255, driver.Main), ptx.Unwritten)
	assert.EqualValues(t, 256, d.InUse())

	require.NoError(t, d.Sync())
	d.Recycle(p, 257)
	require.ErrorContains(t, d.Sync(), "Recycle")
}

func TestARaceBetweenStreamsIsCaught(t *testing.T) {
	// Each step names the wait that comes before it.
	run := func(leftOut string) (string, error) {
		d, f := open(t, sim.Config{})
		p, text, got := alloc(t, d, 3), []byte("HAL"), []byte("...")
		side, errStream := d.NewStream()
		e, errEvent := d.NewEvent()
		follow := func(wait string, s, other driver.Stream) error {
			if wait == leftOut {
				return nil
			}
			return errors.Join(d.Record(e, other), d.Await(s, e))
		}
		err := errors.Join(errStream, errEvent,
			d.Upload(p, text, side),
			follow("kernel", driver.Main, side), d.Launch(f, oneBlock, 3, []uint64{uint64(p), 1}),
			follow("download", side, driver.Main), d.Download(got, p, side),
			follow("fill", driver.Main, side), d.Fill(p, 0, 3),
			d.Record(e, side))
		if leftOut == "reuse" {
			text[0] = 0
		}
		if leftOut != "host" {
			err = errors.Join(err, d.Wait(e))
		}
		return string(got), err
	}
	got, err := run("")
	require.NoError(t, err)
	assert.Equal(t, "IBM", got)
	for _, wait := range []string{"kernel", "download", "fill", "reuse"} {
		_, err := run(wait)
		require.ErrorIs(t, err, sim.ErrRace, wait)
	}
	got, err = run("host")
	require.NoError(t, err)
	assert.Equal(t, "...", got)
}

func TestConcurrentUse(t *testing.T) {
	d, f := open(t, sim.Config{})
	var wg sync.WaitGroup
	var errs [8]error
	for i := range byte(len(errs)) {
		wg.Go(func() {
			got := make([]byte, 100)
			p, err := d.Alloc(len(got))
			errs[i] = errors.Join(err,
				d.Fill(p, i, len(got)),
				d.Launch(f, oneBlock, len(got), []uint64{uint64(p), uint64(i)}),
				d.Download(got, p, driver.Main),
				d.Free(p))
			assert.Equal(t, bytes.Repeat([]byte{2 * i}, len(got)), got)
		})
	}
	wg.Wait()
	require.NoError(t, errors.Join(errs[:]...))
	require.NoError(t, d.Close())
}
