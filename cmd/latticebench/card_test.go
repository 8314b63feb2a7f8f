package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/detect"
	"github.com/golattice/go-lattice/internal/cuda/device"
	"github.com/golattice/go-lattice/internal/cuda/driver"
	"github.com/golattice/go-lattice/internal/cuda/sim"
	"github.com/golattice/go-lattice/internal/openpcdet"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/recording"
	"github.com/golattice/go-lattice/tensor"
)

func TestFramesOverlapOnACardAndEndInOrder(t *testing.T) {
	t.Parallel()
	const frames, spoilt = 7, 5
	broken := errors.New("broken")
	for _, c := range []struct {
		backend string
		err     error // of one frame, while it is in flight
		alone   []bool
	}{
		{"cpu", nil, []bool{true, true, true, true, true, true, true}},
		{"cuda", nil, []bool{true, false, false, false, false, false, false}},
		{"cuda", tensor.ErrNoMemory, []bool{true, false, false, false, false, true, false}},
		{"cuda", broken, []bool{true, false, false, false, false}},
	} {
		var alone []bool
		f := flight{ended: func(frame recording.Frame, report runReport, err error) error {
			if err == nil {
				assert.Equal(t, len(alone)-1, frame.Index)
				assert.Equal(t, int64(3), report.Calls.Waits)
			}
			return err
		}}
		var started [frames + 1]chan struct{}
		for i := range started {
			started[i] = make(chan struct{})
		}
		close(started[frames])
		var err error
		dropped := 0
		for i := 0; err == nil && i < frames; i++ {
			ran := false
			err = f.add(recording.Frame{Header: recording.Header{Index: i}}, frameWork{
				ahead: func() error {
					close(started[i])
					select {
					case <-started[i+1]:
					case <-time.After(time.Minute):
						t.Errorf("frame %d has had no other beside it", i)
					}
					if ran = i != spoilt || c.err == nil; !ran {
						return c.err
					}
					return nil
				},
				finish: func() (runReport, error) {
					report := runReport{Backend: c.backend, Voxels: 1, Tiles: 1}
					if alone = append(alone, !ran); !ran {
						report.Calls = &tensor.Calls{Waits: 3}
					}
					return report, nil
				},
				drop: func() { dropped++ },
			})
		}
		if err == nil {
			err = f.finishAllBut(0)
		}
		f.close()
		assert.Equal(t, c.alone, alone)
		assert.Equal(t, frames, dropped)
		assert.Equal(t, errors.Is(c.err, broken), err != nil)
	}
}

// smallPillars stores a detector that is quick on the interpreter.
func smallPillars(t *testing.T) string {
	config, dir := kit.Must(openpcdet.ReadConfig("../../detect/testdata/pointpillars.yaml")), t.TempDir()
	kit.Must(kit.Must(detect.Configure(kit.Must(kit.Must(config.Build(kit.CPU(), 1)).Artifact()), detect.WithMinScore(0.01))).Save(dir))
	return dir
}

func TestARecordingOnACardGivesEachFrameWhatItGetsAlone(t *testing.T) {
	t.Parallel()
	dir, whole := t.TempDir(), kit.Must(cloud.ReadFile(wholeStreet))
	var file bytes.Buffer
	w, scans := recording.NewWriter(&file), []string{}
	for i := range 4 {
		var rows []int
		for row := i; row < len(whole.Points); row += 700 + 100*i {
			rows = append(rows, row)
		}
		require.NoError(t, w.WriteCloud("/points", recording.Header{}, kit.Must(whole.Select(rows))))
		scans = append(scans, fmt.Sprintf("%s/scans/drive_%06d.pcd", dir, i))
	}
	require.NoError(t, w.Close())
	path := filepath.Join(dir, "drive.mcap")
	require.NoError(t, os.WriteFile(path, file.Bytes(), 0o600))
	done(t, "convert", path, dir+"/scans/")

	for extension, model := range map[string]string{".json": smallPillars(t), ".npy": kit.Testdata("model_v1")} {
		flags := []string{"--model", model, "--backend", "cudasim"}
		reports := decode[[]runReport](t, done(t, append([]string{"run", path, "--json", "--out", dir + "/all/{}" + extension}, flags...)...))
		require.Len(t, reports, len(scans))
		assert.LessOrEqual(t, reports[0].Calls.Waits, int64(3))
		for i := 2; i < len(scans); i++ {
			assert.Equal(t, reports[0].Calls, reports[i].Calls)
			out := filepath.Join(t.TempDir(), "alone"+extension)
			done(t, append([]string{"run", scans[i], "--out", out}, flags...)...)
			if extension == ".npy" {
				assert.Equal(t, kit.Must(os.ReadFile(out)), kit.Must(os.ReadFile(reports[i].Out)))
				continue
			}
			want := readJSON[detect.Frame](t, out).Boxes
			require.NotEmpty(t, want)
			assert.Equal(t, want, readJSON[detect.Frame](t, reports[i].Out).Boxes)
		}
	}
}

func TestADetectorOnAFaultyCardGivesTheCPUsBoxesOrAnError(t *testing.T) { // not parallel, since it replaces the card
	defer func() { device.OpenCard = driver.Open }()
	args := []string{"run", scan(t, 1, 1, 0, 0.5, 3, -2, -1, 0.2), "--model", smallPillars(t), "--json", "--backend"}
	want := decode[runReport](t, done(t, append(args, "cpu")...))
	require.NotEmpty(t, want.Boxes)
	for _, card := range []faultyCard{{fault: "do nothing", kernels: "write_pillars"}, {fault: "lose the card", kernels: "list_scores", spared: 2}} {
		device.OpenCard = func() (driver.Driver, error) {
			own := card
			own.Driver, own.names = sim.New(sim.Config{}), map[driver.Function]string{}
			return &own, nil
		}
		o := done(t, append(args, "auto")...)
		got := decode[runReport](t, o)
		assert.Equal(t, []any{"cpu", want.Boxes}, []any{got.Backend, got.Boxes}, card.fault)
		assert.Equal(t, 1, strings.Count(o.stderr, "using cpu, because the card has failed"), o.stderr)
		assert.Equal(t, exitFailed, latticebench(t, append(args, "cuda")...).status, card.fault)
	}
}
