package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/backend"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/tensor"
)

func TestEveryCaseRunsTwiceAndPassesItsCheck(t *testing.T) {
	t.Parallel()
	// Two neighbours in one coarse cell, and a point far from both.
	c := &cloud.Cloud{Points: [][3]float64{{0.5, 0.5, 0.5}, {0.5, 0.5, 1.5}, {99, 99, 99}, {math.NaN(), 0, 0}}}
	want := map[string]int64{"subm32": 2 * 5 * 32 * 32, "subm256": 2 * 5 * 256 * 256, "downup64": 2 * 6 * 64 * 64}
	counted := 0
	skips := map[tensor.DType]string{tensor.Float32: "w0.5", tensor.Float16: "-w|256", tensor.Int8: "w0.5|w1|step|256"}
	for precision, skip := range skips {
		f := kit.Must(newFixture(kit.CPU(), c, Options{VoxelSize: 1, Precision: precision}))
		assert.Equal(t, 1, f.skipped)
		f.isSample = true // which shrinks the images of second
		for _, c := range allCases(nil) {
			if regexp.MustCompile(skip).MatchString(c.name) {
				continue
			}
			j := kit.Must(c.prepare(t.Context(), f))
			_, _, err := c.check(t.Context(), f, j)
			require.NoError(t, errors.Join(err, j.run(nil), j.device.Close()), "%s in %v", c.name, precision)
			if flop, ok := want[c.name]; ok {
				assert.Equal(t, flop, j.flop, c.name)
				counted++
			}
		}
	}
	assert.Equal(t, 3+2+2, counted, "subm256 is only in float32")
}

// faulty is a back end whose first row is only copied.
type faulty struct{ backend.Backend }

func (l faulty) Conv(ctx context.Context, dst, src backend.Matrix, w backend.Weights, m backend.Map, e backend.Epilogue) error {
	return errors.Join(l.Backend.Conv(ctx, dst, src, w, m, e), l.Pointwise(dst.Slice(0, 1), src.Slice(0, 1), e))
}

func TestAWrongOutputIsNotTimed(t *testing.T) {
	_, err := Run(t.Context(), kit.Wrap(faulty{kit.CPUBackend()}), Options{Layout: Plane, Voxels: 50, Cases: regexp.MustCompile("subm32")})
	assert.ErrorContains(t, err, "case subm32: its output on 50 voxels differs from that of ref")
}

func TestLayoutsHaveTheirSizeAndTheirNeighbours(t *testing.T) {
	t.Parallel()
	const voxels = 10_240
	for layout, neighbours := range map[Layout]float64{Isolated: 1, Line: 3, Plane: 9, Blocks: 21} {
		o := Options{Layout: layout, Voxels: voxels, VoxelSize: 0.05, Precision: tensor.Float32}
		c, _, err := o.input()
		require.NoError(t, err)
		f := kit.Must(newFixture(kit.CPU(), c, o))
		assert.Equal(t, voxels, f.voxels.Len(), layout)
		assert.InEpsilon(t, neighbours, float64(kit.Must(submanifold.prepare(1)(t.Context(), f)).flop)/2/voxels, 0.03, layout)
	}
	for _, wanted := range []int{900, 7000} { // cut, and repeated
		o := Options{Cloud: kit.Must(cloud.ReadFile(kit.Testdata("clouds/street_2k.bin"))), Voxels: wanted, VoxelSize: 0.05}
		c, _, err := o.input()
		require.NoError(t, err)
		assert.InEpsilon(t, wanted, kit.Must(newFixture(kit.CPU(), c, o)).voxels.Len(), 0.05)
	}
}

func TestTheShareIsOfTheLimitThatBinds(t *testing.T) {
	t.Parallel()
	machine, times := Environment{PeakGFLOPS: 100, PeakInt8GOPS: 400, BandwidthGBS: 10}, []time.Duration{30e6, 20e6, 10e6}
	for want, w := range map[string]work{"0.5 arithmetic": {flop: 1e9, bytes: 1e7}, "0.125 arithmetic": {flop: 1e9, integer: true}, "0.75 memory": {flop: 1e9, bytes: 15e7}} {
		var r Result
		r.summarize(times)
		r.setShare(w, machine)
		assert.Equal(t, want, fmt.Sprint(r.Share, " ", r.Limit))
	}
}

func TestACaseThatOutrunsALimitRaisesItForAll(t *testing.T) {
	t.Parallel()
	works := []work{{flop: 6e8}, {flop: 12e8}, {flop: 2e9, integer: true}, {bytes: 2504e5}, {bytes: 5e7}}
	r := Report{Environment: Environment{PeakGFLOPS: 100, PeakInt8GOPS: 400, BandwidthGBS: 10}}
	for range works {
		r.Results = append(r.Results, Result{MedianMS: 10})
	}
	r.setShares(works)
	assert.Equal(t, Environment{PeakGFLOPS: 120, PeakInt8GOPS: 400, BandwidthGBS: 25.1}, r.Environment)
	for i, want := range []string{"0.5 false", "1 true", "0.5 false", "0.998 true", "0.199 false"} {
		assert.Equal(t, want, fmt.Sprint(r.Results[i].Share, r.Results[i].RaisedLimit))
	}

	unmeasured := Report{Results: []Result{{MedianMS: 10}}}
	unmeasured.setShares(works[:1])
	assert.Equal(t, Report{Results: []Result{{MedianMS: 10}}}, unmeasured)
}

type withLimits struct {
	backend.Backend
	limits backend.Limits
}

func (b withLimits) MeasureLimits(backend.DType) backend.Limits { return b.limits }

func TestEachLimitIsTheBestThatWasMeasured(t *testing.T) {
	t.Parallel()
	var e Environment
	e.measureLimits(withLimits{limits: backend.Limits{FloatOps: 100e9, IntegerOps: 340e9, Bytes: 47.84e9}}, tensor.Float32)
	e.measureLimits(withLimits{limits: backend.Limits{FloatOps: 183e9, IntegerOps: 200e9, Bytes: 20e9}}, tensor.Float32)
	assert.Equal(t, Environment{PeakGFLOPS: 183, PeakInt8GOPS: 340, BandwidthGBS: 47.8}, e)
}

func TestCompareTakesAnotherProgramsReport(t *testing.T) {
	t.Parallel()
	setting := Setting{Cloud: "a scan", Voxels: 10, Backend: "cpu", Threads: 2, DType: "float32"}
	r := Report{Results: []Result{{Name: "a", Setting: setting, MedianMS: 2, Runs: 6, SamplesMS: []float64{2, 2.5}}, {Name: "b", MedianMS: 1}}}
	warnings := r.Compare(kit.Must(ReadReport(strings.NewReader(`{"voxels": 11, "results": [{"name": "a", "median_ms": 5}]}`))))
	assert.Equal(t, []string{"it has 11 voxels, and this run has 10"}, warnings)
	assert.Equal(t, []float64{2.5, 0}, []float64{r.Results[0].TimesAsFast, r.Results[1].TimesAsFast})

	var text strings.Builder
	require.NoError(t, r.WriteBenchstat(&text))
	assert.Contains(t, text.String(), "\nBenchmarkCase/name=a/cloud=a_scan/voxels=10/backend=cpu/threads=2/dtype=float32\t3\t2500000 ns/op\t0 B/op\t0 allocs/op\n")

	for text, cause := range map[string]string{`{"version": 2, "results": 1}`: "newer", "[": "JSON", "{}": `needs "results"`} {
		assert.ErrorContains(t, kit.Err(ReadReport(strings.NewReader(text))), cause)
	}
}

func TestTheDefaultCloudIsSimulated(t *testing.T) {
	report := kit.Must(Run(t.Context(), kit.CPU(), Options{Cases: regexp.MustCompile("^kmap"), Repeat: 4}))
	assert.Equal(t, "simulated 64-beam scan", report.Cloud)
	assert.InEpsilon(t, 92_000, report.Voxels, 0.1)
	require.Len(t, report.Results, 1)
	assert.Equal(t, "kmap3", report.Results[0].Name)
	assert.GreaterOrEqual(t, report.Results[0].Runs, 4)
	assert.Positive(t, report.Results[0].MedianMS)
}

func TestAVersion1ReportOpensWhole(t *testing.T) {
	t.Parallel()
	stored := kit.Must(os.ReadFile(kit.Testdata("report_v1.json")))
	report := kit.Must(ReadReport(bytes.NewReader(stored)))
	assert.JSONEq(t, string(stored), string(kit.Must(json.Marshal(report))))
}

func TestBadOptions(t *testing.T) {
	t.Parallel()
	for _, o := range []Options{{Cases: regexp.MustCompile("nothing")}, {Repeat: -1}, {Layout: "heap"}, {Voxels: 1 << 30}, {Channels: []int{0}}, {VoxelSize: -1, Cloud: &cloud.Cloud{}}} {
		require.ErrorIs(t, kit.Err(Run(t.Context(), kit.CPU(), o)), tensor.ErrArgument)
	}
	assert.ErrorIs(t, kit.Err(Run(t.Context(), nil, Options{Cloud: &cloud.Cloud{}})), tensor.ErrDevice)
}

func Example() {
	d, err := tensor.Open("cpu")
	if err != nil {
		log.Fatal(err)
	}
	report, err := Run(context.Background(), d, Options{Cases: regexp.MustCompile("voxelize")})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Results[0].Name, "on a", report.Cloud)
	// Output: voxelize on a simulated 64-beam scan
}
