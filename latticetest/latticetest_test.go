package latticetest_test

import (
	"errors"
	"fmt"
	"log"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/latticetest"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

func TestBackendsAreChosenByNameOrByPattern(t *testing.T) {
	x, _ := worked()
	subject := latticetest.Prepare(nn.NewBuilder(kit.CPU(), 1).Linear(2, 3))
	defer func() { assert.NoError(t, subject.Close()) }()
	names := func(r latticetest.Results, err error) []string { return slices.Sorted(maps.Keys(kit.Must(r, err))) }

	assert.Equal(t, []string{"cpu"}, names(subject.On("cpu", x)))
	assert.Equal(t, []string{"cpu", "ref"}, names(subject.Matching("ref|cpu", x)))
	all := []string{"cpu", "cudasim", "ref"}
	if kit.HasCard(t) {
		all = slices.Insert(all, 1, "cuda")
	}
	assert.Equal(t, all, names(subject.All(x)))

	err := kit.Err(subject.Matching("sim", x))
	require.ErrorIs(t, err, tensor.ErrUnavailable)
	require.ErrorContains(t, err, "cpu, ref, cudasim")
	require.ErrorIs(t, kit.Err(subject.Matching("(", x)), tensor.ErrArgument)
	require.ErrorIs(t, kit.Err(subject.On("abacus", x)), tensor.ErrUnavailable)
	require.ErrorContains(t, kit.Err(subject.On("cpu", kit.Must(lattice.Cat(x, x)))), "on cpu: linear: wrong shape")
	require.ErrorIs(t, kit.Err(subject.On("cpu", nil)), tensor.ErrArgument)
}

func TestABackendThatIsSpeltOutMustBeAvailable(t *testing.T) {
	x, _ := worked()
	devices := map[string]*tensor.Device{"ref": home, "cpu": kit.CPU(), "cpu1": kit.CPU()}
	subject := latticetest.Prepare(nn.ReLU{}, latticetest.WithDevices(devices))
	for pattern, absent := range map[string]string{
		"ref|cuda":            "cuda",
		"ref|cpu|cuda":        "cuda",
		"^(?:ref|c(pu|uda))$": "cuda",
		"ref|cpu.*|cuda":      "cuda",
		"ref|cpu1|cpu2":       "cpu2",
		"ref|cpu|gpu":         "gpu",
	} {
		err := kit.Err(subject.Matching(pattern, x))
		require.ErrorIs(t, err, tensor.ErrUnavailable, pattern)
		require.ErrorContains(t, err, ": "+absent+": ", pattern)
	}
	for _, pattern := range []string{"ref|cpu|(cuda)?", "ref|cpu|cuda.*", "ref|cpu[0-9]", `ref|cpu\d`, "(?i)REF|cpu"} {
		assert.Len(t, kit.Must(subject.Matching(pattern, x)), 2, pattern)
	}
	require.ErrorContains(t, kit.Must(subject.Matching("ref|(cuda)?", x)).Check(1), "nothing to compare")

	own := latticetest.Prepare(nn.ReLU{})
	assert.Equal(t, kit.HasCard(t), kit.Err(own.Matching("ref|cuda", x)) == nil)
	require.NoError(t, own.Close())
}

// watcher reports the weight that each call had.
type watcher struct {
	weight *tensor.Tensor
	report func(*tensor.Tensor)
}

func (w watcher) Forward(x sparse) (sparse, error) {
	w.report(w.weight)
	return x, nil
}

func TestWeightsAreMovedOnceForEachBackend(t *testing.T) {
	x, o := worked()
	seen := map[*tensor.Tensor]string{}
	subject := latticetest.Prepare(watcher{o.weight(1), func(w *tensor.Tensor) { seen[w] = w.Device().Name() + " " + w.String() }},
		latticetest.WithPrecision(tensor.BFloat16))
	for range 3 {
		kit.Must(subject.Matching("cpu|ref", x))
	}
	assert.ElementsMatch(t, []string{"cpu bfloat16(1)", "ref bfloat16(1)"}, slices.Collect(maps.Values(seen)))
	require.NoError(t, subject.Close())
}

type failures []string

func (*failures) Helper() {}

func (f *failures) Errorf(format string, args ...any) { *f = append(*f, fmt.Sprintf(format, args...)) }

func TestAFailureNamesTheBackendsTheWorstCellAndTheError(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	output := func(values ...float64) latticetest.Output {
		return latticetest.Output{Shape: []int{2, 2}, Cells: [][4]int32{{0, 1, 2, 3}, {1, 5, 5, 5}}, Stride: [3]int{1, 1, 1}, Values: values}
	}
	base := output(nan, inf, 10, 1)
	changed := func(change func(*latticetest.Output)) latticetest.Output {
		o := base
		change(&o)
		return o
	}
	for says, other := range map[string]latticetest.Output{
		"cpu differs from ref by 0.05 relative, above 0.01: cell [1 5 5 5] channel 1 is 1.5, not 1": output(nan, inf, 10.2, 1.5),
		"channel 0 is 3, not NaN":     output(3, inf, 10, 1),
		"channel 0 is NaN, not 10":    output(nan, inf, nan, 1),
		"channel 1 is -Inf, not +Inf": output(nan, -inf, 10, 1),
		"the shape is [4 1]":          changed(func(o *latticetest.Output) { o.Shape = []int{4, 1} }),
		"the stride is [2 1 1]":       changed(func(o *latticetest.Output) { o.Stride[0] = 2 }),
		"row 0 has cell [0 0 0 0]":    changed(func(o *latticetest.Output) { o.Cells = make([][4]int32, 2) }),
		"it has 1 values":             output(1),
	} {
		var failed failures
		assert.False(t, latticetest.Results{"ref": base, "cpu": other, "fine": output(nan, inf, 10.05, 1)}.AssertClose(&failed, 0.01))
		require.Len(t, failed, 1)
		assert.Contains(t, failed[0], says)
		assert.NotContains(t, failed[0], "fine differs")
	}
	dense := func(last float64) latticetest.Output {
		return latticetest.Output{Shape: []int{2, 3}, Values: []float64{0, 0, 0, 0, 0, last}}
	}
	require.ErrorContains(t, latticetest.Results{"ref": dense(1e-9), "want": dense(0)}.Check(1), "ref differs from want by +Inf relative, above 1: element [1 2]")
	assert.ErrorContains(t, latticetest.Results{"ref": base}.Check(1), "nothing to compare")
}

func Example() {
	d, err := tensor.Open("cpu")
	if err != nil {
		log.Fatal(err)
	}
	cells, errCells := tensor.New(d, []int32{0, 0, 0, 0, 0, 0, 0, 1, 0, 7, 7, 7}, 3, 4)
	features, errFeatures := tensor.New(d, []float32{1, 10, 100}, 3, 1)
	x, err := lattice.New(cells, features)
	if err := errors.Join(errCells, errFeatures, err); err != nil {
		log.Fatal(err)
	}
	subject := latticetest.Prepare(nn.MaxPool{Geometry: kmap.Cube(2).WithStride(2)})
	results, err := subject.Matching("ref|cpu|cudasim", x)
	if err := errors.Join(err, subject.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Print(results) // in a test: results.AssertClose(t, 1e-5)
	// Output:
	// back end  shape  error  where
	// ref       [2 1]  0      the baseline
	// cpu       [2 1]  0      the same
	// cudasim   [2 1]  0      the same
}
