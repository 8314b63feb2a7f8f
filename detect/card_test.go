package detect_test

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/detect"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/cuda"
	"github.com/golattice/go-lattice/internal/cuda/driver"
	"github.com/golattice/go-lattice/internal/cuda/sim"
	"github.com/golattice/go-lattice/internal/op"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/tensor"
)

// made returns a detector of testdata, with the weights that its reference was made for. The edits are to one file there.
func made(t *testing.T, d *tensor.Device, name string, edited ...string) *artifact.Artifact {
	dir := kit.CopyDir(t, "testdata")
	if len(edited) > 0 {
		kit.EditText(t, dir+"/"+edited[0], edited[1:]...)
	}
	config := dir + "/" + name + ".yaml"
	return kit.Must(detect.FromOpenPCDet(d, config, writeCheckpoint(t, readReference(t, "testdata/"+name+".json").entries())))
}

// everyNth thins the street, since the interpreter is slow.
func everyNth(n, first int) *cloud.Cloud {
	var rows []int
	for row := first; row < len(street().Points); row += n {
		rows = append(rows, row)
	}
	return kit.Must(street().Select(rows))
}

func TestAWarmFrameStaysOnTheCard(t *testing.T) {
	t.Parallel()
	for name, waits := range map[string]int64{"pointpillars": 2, "dynamic_pillars": 2, "second_multihead": 3, "centerpoint": 3, "voxelnext": 3} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "second_multihead" { // its backbone is the widest
				kit.Slow(t)
			}
			compile := func(d *tensor.Device) *detect.Detector {
				a := made(t, d, name, "data.yaml", "[-6.4, -9.6, -3, 12.8, 3.2, 1]", "[0, 0, -3, 3.2, 3.2, 1]")
				return kit.Must(detect.Compile(a, detect.WithMinScore(0.01)))
			}
			c := &cloud.Cloud{Points: [][3]float64{{0.1, 0.1, -2.95}, {9, 0, 0}, {0.3, 0.1, -2.95}, {0.15, 0.05, -2.92}}}
			c = c.With(cloud.NewAttribute("intensity", []float32{0.1, 0.9, 0.5, 1}))
			card := kit.Wrap(kit.Sim(t, sim.Config{}, backend.Config{}))
			d := compile(card)
			var got *detect.Result
			frame := func() (err error) {
				got, err = d.Detect(t.Context(), c)
				return err
			}
			for range 2 { // while the pool of memory fills
				require.NoError(t, frame())
			}
			calls := kit.Must(card.CountCalls(frame))
			t.Logf("%+v", calls)
			assert.LessOrEqual(t, calls.Waits, waits)
			want := kit.Must(compile(kit.CPU()).Detect(t.Context(), c))
			assert.Equal(t, [2]int64{int64(want.Voxels), want.FLOP}, [2]int64{int64(got.Voxels), got.FLOP})
			require.NotEmpty(t, want.Boxes)
			requireBoxes(t, want.Boxes, got.Boxes, 2e-4)
		})
	}
}

func TestOnlyTheBestCandidatesLeaveTheCard(t *testing.T) {
	t.Parallel()
	const best, candidateBytes, countBytes = 10, 4 * (2 + 7 + 3), 300
	card, c := kit.Wrap(kit.Sim(t, sim.Config{}, backend.Config{})), everyNth(200, 0)
	edit := []string{"pointpillars.yaml", "PRE_MAXSIZE: 4096", "PRE_MAXSIZE: 10"}
	var got []detect.Box
	var calls *tensor.Calls
	d := kit.Must(detect.Compile(made(t, card, "pointpillars", edit...), detect.WithMinScore(0), detect.WithPrecision(tensor.Float16)))
	for range 2 {
		calls = kit.Must(card.CountCalls(func() error {
			got = kit.Must(d.Detect(t.Context(), c)).Boxes
			return nil
		}))
	}
	assert.Less(t, calls.BytesDown, int64(best*candidateBytes+countBytes))
	assert.InDelta(t, boxesOf(t, made(t, kit.CPU(), "pointpillars", edit...), c, detect.WithMinScore(0))[0].Score, got[0].Score, 0.01)
}

func TestAReceiptTellsTF32FromFloat32(t *testing.T) {
	t.Parallel()
	receipt := func(d *tensor.Device) model.Receipt {
		return kit.Must(detect.Compile(made(t, d, "pointpillars"))).Receipt("cloud", "")
	}
	onCard := func(config backend.Config) *tensor.Device { return kit.Wrap(kit.Sim(t, sim.Config{}, config)) }
	assert.Equal(t, receipt(kit.CPU()), receipt(onCard(backend.Config{})))
	assert.NotEqual(t, receipt(kit.CPU()), receipt(onCard(backend.Config{TF32: true})))
}

// failing is a card that can be lost, or filled by another program.
type failing struct {
	*sim.Driver
	lost, full atomic.Bool
	launches   atomic.Int64
}

func (f *failing) Launch(fn driver.Function, grid [2]int, threads int, args []uint64) error {
	if f.launches.Add(1); f.lost.Load() {
		return &driver.Error{Call: "cuLaunchKernel", Status: 719}
	}
	return f.Driver.Launch(fn, grid, threads, args)
}

func (f *failing) FreeMemory() (int64, error) {
	if f.full.Load() {
		return 0, nil
	}
	return f.Driver.FreeMemory()
}

func TestTheCPUTakesOverAStreamFromACardThatAutoChose(t *testing.T) {
	t.Parallel()
	machine := &failing{Driver: sim.New(sim.Config{})}
	card := kit.Wrap(kit.Must(cuda.New(cuda.SimName, machine, backend.Config{})))
	defer func() { assert.NoError(t, card.Close()) }()
	a := made(t, card, "pointpillars")
	alone := kit.Must(detect.Compile(a))
	(*op.Device)(card).SetSpare((*op.Device)(kit.CPU()))
	var notes []string
	opts := []detect.Option{detect.WithSweeps(3), detect.WithNotes(func(text string) { notes = append(notes, text) })}
	stream := kit.Must(detect.Compile(a, opts...)).NewStream()
	onCPU := kit.Must(detect.Compile(made(t, kit.CPU(), "pointpillars"), detect.WithSweeps(3))).NewStream()

	boxes := 0
	for step, state := range []string{"full", "sound", "lost", "lost"} {
		machine.full.Store(state == "full")
		machine.lost.Store(state == "lost")
		sweep := detect.Sweep{Cloud: everyNth(20, step), Time: time.UnixMilli(int64(50 * step)), Pose: new(cloud.NewPose(float64(step), 0, 0, 0, 0, 0))}
		before := machine.launches.Load()
		got, want := kit.Must(stream.Next(t.Context(), sweep)), kit.Must(onCPU.Next(t.Context(), sweep))
		assert.Equal(t, [2]int{min(step+1, 3), want.Voxels}, [2]int{got.Sweeps, got.Voxels})
		assert.Equal(t, state == "sound", got.Device == card)
		assert.Equal(t, step == 3, machine.launches.Load() == before && step > 0, "a card that has failed gets no more work")
		requireBoxes(t, want.Boxes, got.Boxes, 2e-4)
		boxes += len(got.Boxes)
	}
	assert.Positive(t, boxes)
	require.Len(t, notes, 2)
	assert.Contains(t, notes[0], "using cpu, because the card is full")
	assert.Contains(t, notes[1], "using cpu, because the card has failed")
	require.ErrorIs(t, kit.Err(alone.Detect(t.Context(), street())), tensor.ErrFaulty)
}

func TestFramesThatHaveBegunCanFinishInAnyOrder(t *testing.T) {
	t.Parallel()
	d := kit.Must(detect.Compile(made(t, kit.CPU(), "pointpillars"), detect.WithSweeps(3), detect.WithMinScore(0.01)))
	inOrder, begun := d.NewStream(), d.NewStream()
	var checks []func()
	for step := range 4 {
		sweep := detect.Sweep{Cloud: everyNth(50, step), Time: time.UnixMilli(int64(50 * step)), Pose: new(cloud.NewPose(float64(step), 0, 0, 0, 0, 0))}
		want, finish := kit.Must(inOrder.Next(t.Context(), sweep)), kit.Must(begun.Begin(t.Context(), sweep))
		require.NotEmpty(t, want.Boxes)
		checks = append(checks, func() { assert.Equal(t, want.Boxes, kit.Must(finish(t.Context())).Boxes) })
	}
	for _, check := range slices.Backward(slices.Repeat(checks, 2)) {
		check()
	}
}
