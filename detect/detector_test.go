package detect_test

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/detect"
	"github.com/golattice/go-lattice/graph"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/tensor"
)

func TestGoroutinesShareADetector(t *testing.T) {
	t.Parallel()
	d, clouds := kit.Must(detect.Compile(tiny())), []*cloud.Cloud{street(), shifted(3, 1, 0), {}}
	var group sync.WaitGroup
	for _, c := range slices.Repeat(clouds, 3) {
		want := boxesOf(t, tiny(), c)
		group.Go(func() {
			for range 3 {
				assert.Equal(t, want, kit.Must(d.Detect(t.Context(), c)).Boxes)
			}
		})
	}
	group.Wait()
}

func only(c *cloud.Cloud) iter.Seq2[detect.Sweep, error] {
	return func(yield func(detect.Sweep, error) bool) { yield(detect.Sweep{Cloud: c}, nil) }
}

func TestEveryPrecisionFindsTheCars(t *testing.T) {
	t.Parallel()
	requireCars := func(d *detect.Detector, precision tensor.DType, overlap float64) {
		assert.Equal(t, precision, d.Precision())
		got := kit.Must(d.Detect(t.Context(), street())).Boxes
		require.Len(t, got, len(cars(t)), precision)
		for _, want := range cars(t) {
			assert.True(t, slices.ContainsFunc(got, func(b detect.Box) bool { return detect.Overlap(want, b) > overlap }), precision)
		}
	}
	for precision, overlap := range map[tensor.DType]float64{tensor.Float64: 0.9999, tensor.Float16: 0.98, tensor.BFloat16: 0.85} {
		requireCars(kit.Must(detect.Compile(tiny(), detect.WithPrecision(precision))), precision, overlap)
	}
	dir := t.TempDir()
	kit.Must(kit.Must(detect.Quantize(t.Context(), tiny(), only(shifted(1, 0.5, 0)))).Save(dir))
	requireCars(kit.Must(detect.Load(kit.CPU(), dir)), tensor.Int8, 0.85)

	require.ErrorIs(t, kit.Err(detect.Compile(tiny(), detect.WithPrecision(tensor.Int8))), graph.ErrCalibration)
	require.ErrorIs(t, kit.Err(detect.Quantize(t.Context(), tiny(), only(&cloud.Cloud{}))), graph.ErrCalibration)
}

func TestBadUse(t *testing.T) {
	t.Parallel()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	run := func(ctx context.Context, c *cloud.Cloud, opts ...detect.Option) error {
		d, err := detect.Compile(tiny(), opts...)
		if err != nil {
			return err
		}
		return kit.Err(d.Detect(ctx, c))
	}
	for says, err := range map[string]error{
		"the artifact is nil":       kit.Err(detect.Compile(nil)),
		"the cloud is nil":          run(t.Context(), nil),
		"canceled":                  run(cancelled, street()),
		"angles in radians":         run(t.Context(), street(), detect.WithSensorPose(0, 0, 0, 0, 0, 90)),
		"must be positive":          run(t.Context(), street(), detect.WithIntensityScale(0)),
		"needs 4 features, not 3":   run(t.Context(), street(), detect.WithFeatures("x,y,z")),
		"from 0 to 1":               run(t.Context(), street(), detect.WithMinScore(30)),
		"0 sweeps":                  run(t.Context(), street(), detect.WithSweeps(0)),
		"the frame needs":           run(t.Context(), street(), detect.WithMaxMemory(4<<20)),
		"is not finite in float16":  run(t.Context(), brighter(1e9), detect.WithoutChecks(), detect.WithPrecision(tensor.Float16)),
		"1 values for 18042 points": run(t.Context(), street().With(cloud.NewAttribute("intensity", []float32{1}))),
	} {
		require.ErrorContains(t, err, says)
	}
}

// FuzzSettings takes any settings of a stored detector as far as its boxes.
func FuzzSettings(f *testing.F) {
	own := string(tiny().Metadata.Detector)
	f.Add(own)
	f.Add(strings.Replace(own, `"labels"`, `"anchors": [{}], "labels"`, 1))
	few := kit.Must(street().Select([]int{0, 5000, 9000, 17000}))
	f.Fuzz(func(t *testing.T, text string) {
		a := *tiny()
		a.Metadata.Detector = []byte(text)
		d, err := detect.Compile(&a, detect.WithMaxMemory(100<<20))
		if err != nil {
			return
		}
		if result, err := d.Detect(t.Context(), few); err == nil {
			require.NoError(t, kit.Err(json.Marshal(result.Boxes)))
		}
	})
}

func TestCSVKeepsTextAsText(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	box := detect.Box{Class: "=1+1", Score: 0.5, Center: [3]float64{1, 2, 3}, Size: [3]float64{4, 5, 6}, Yaw: -7}
	moving := box
	moving.Velocity = &[3]float64{8, 9, 0}
	require.NoError(t, detect.Frame{Cloud: `a,"b"`, Index: 2, Stamp: 3, FrameID: "x\ny", Boxes: []detect.Box{box, moving}}.WriteCSV(&text))
	rows := kit.Must(csv.NewReader(strings.NewReader(detect.CSVHeader + text.String())).ReadAll())
	same := []string{`a,"b"`, "2", "3", `"x\ny"`, "'=1+1", "0.5", "1", "2", "3", "4", "5", "6", "-7", "0", "0"}
	assert.Equal(t, [][]string{append(slices.Clone(same), "", "", ""), append(same, "8", "9", "0")}, rows[1:])
}

func Example() {
	device, _ := tensor.Open("cpu")
	d, _ := detect.Load(device, "../testdata/detector/stored")
	scan, _ := cloud.ReadFile("../testdata/clouds/street.bin")
	result, _ := d.Detect(context.Background(), scan)
	best := result.Boxes[0]
	fmt.Printf("%d boxes; the best is a %s at %.0f\n", len(result.Boxes), best.Class, best.Center)
	// Output: 4 boxes; the best is a car at [11 -4 -1]
}
