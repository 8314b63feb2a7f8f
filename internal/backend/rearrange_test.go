package backend_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/tensor"

	kit "github.com/golattice/go-lattice/internal/testkit"
)

type layout struct{ sizes, strides []int }

// places lists where each element of the result comes from.
func (l layout) places() []int {
	places := []int{0}
	for k, size := range l.sizes {
		var longer []int
		for _, place := range places {
			for i := range size {
				longer = append(longer, place+i*l.strides[k])
			}
		}
		places = longer
	}
	return places
}

// randomLayout permutes the axes of a tensor, repeats along some, and skips along others.
func randomLayout(random kit.Random) layout {
	rank := 1 + random.IntN(backend.MaxRank)
	l := layout{make([]int, rank), make([]int, rank)}
	step := 1
	for _, k := range random.Perm(rank) {
		l.sizes[k] = 1 + random.IntN(10-rank)
		l.strides[k] = step * []int{0, 1, 1, 1, 2}[random.IntN(5)]
		step = max(step, l.sizes[k]*l.strides[k])
	}
	return l
}

func requireRearranges(r rig, dtype backend.DType, l layout) {
	const margin = 3 // elements on both sides of the source and the result
	places := l.places()
	width := dtype.Size()
	random := kit.Seeded(len(places))
	noise := func(elements int) ([]byte, backend.Matrix) {
		bytes := make([]byte, (elements+2*margin)*width)
		for i := range bytes {
			bytes[i] = byte(random.Uint32())
		}
		m := r.empty(dtype, elements+2*margin, 1)
		require.NoError(r.t, r.Upload(m, bytes))
		return bytes, m
	}
	span := slices.Max(append(places, 0)) + 1
	from, src := noise(span)
	want, dst := noise(len(places))
	for i, place := range places {
		copy(want[(margin+i)*width:][:width], from[(margin+place)*width:])
	}
	require.NoError(r.t, r.Rearrange(dst.Slice(margin, len(places)), src.Slice(margin, span), l.sizes, l.strides))
	require.True(r.t, slices.Equal(want, r.bytes(dst)), "%v %v", dtype, l)
}

func TestRearrangeMovesEveryBit(t *testing.T) {
	dtypes := []backend.DType{backend.Uint8, backend.Float16, backend.Float32, backend.Int64}
	onEachBackend(t, func(_ *testing.T, r rig) {
		random := kit.Seeded(1)
		for i := range 80 {
			requireRearranges(r, dtypes[i%len(dtypes)], randomLayout(random))
		}
		requireRearranges(r, backend.Float32, layout{[]int{3, 0, 2}, []int{1, 3, 0}})
		requireRearranges(r, backend.Float32, layout{[]int{1, 1}, []int{5, 0}})
		requireRearranges(r, backend.Float32, layout{[]int{2, 2, 2, 2, 2, 2}, []int{1, 2, 4, 8, 16, 32}})
	})
}

func TestRearrangeAcrossPatchesAndJobs(t *testing.T) {
	r := rigOf(t, kit.Threads(3))
	for name, l := range map[string]layout{
		"channels last":       {[]int{2, 21, 37, 70}, []int{70 * 777, 37, 1, 777}},
		"channels first":      {[]int{2, 70, 21, 37}, []int{70 * 777, 1, 37 * 70, 70}},
		"three channels last": {[]int{30_001, 3}, []int{1, 30_001}},
		"three planes":        {[]int{3, 30_001}, []int{1, 3}},
		"small matrices":      {[]int{5001, 5, 3}, []int{15, 1, 5}},
		"reversed axes":       {[]int{45, 41, 43}, []int{1, 45, 45 * 41}},
		"long runs":           {[]int{2, 2, 40_000}, []int{40_000, 80_000, 1}},
		"short runs":          {[]int{101, 103, 7}, []int{7, 707, 1}},
		"a repeated row":      {[]int{1000, 77}, []int{0, 1}},
		"a repeated column":   {[]int{1000, 77}, []int{1, 0}},
		"every third":         {[]int{70_000}, []int{3}},
	} {
		t.Run(name, func(t *testing.T) { requireRearranges(rig{r.Backend, t}, backend.Float32, l) })
	}
}

func TestRearrangeCountsInTheMemoryOfAView(t *testing.T) {
	onEachBackend(t, func(t *testing.T, r rig) {
		wide := r.floats(backend.Float32, 4, []float32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11})
		dst := r.empty(backend.Float32, 2, 3)
		require.NoError(t, r.Rearrange(dst, wide.Columns(1, 2), []int{2, 3}, []int{1, wide.Stride}))
		assert.Equal(t, []float64{1, 5, 9, 2, 6, 10}, r.values(dst))
	})
}

func TestRearrangeRefusesWhatWouldLeaveItsMatrices(t *testing.T) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		r := rigOf(t, d)
		src := r.floats(backend.Float32, 2, make([]float32, 4))
		dst := r.empty(backend.Float32, 2, 2)
		for _, l := range []layout{
			{nil, nil},
			{[]int{4, 1, 1, 1, 1, 1, 1}, make([]int, 7)},
			{[]int{2, 2}, []int{1}},
			{[]int{-2, -2}, []int{0, 0}},
			{[]int{2, 2}, []int{2, -1}},
			{[]int{2, 3}, []int{0, 0}},
			{[]int{2, 2}, []int{3, 1}},
		} {
			require.ErrorIs(t, r.Rearrange(dst, src, l.sizes, l.strides), fault.ErrShape, fmt.Sprint(l))
		}
	})
}

func TestMergeAxes(t *testing.T) {
	channelsLast := backend.MergeAxes([]int{1, 200, 176, 256}, []int{9, 176, 1, 35200})
	assert.Equal(t, []backend.Axis{{Size: 35200, Stride: 1}, {Size: 256, Stride: 35200}}, channelsLast)
	repeated := backend.MergeAxes([]int{2, 3, 4, 1, 5}, []int{0, 0, 5, 0, 1})
	assert.Equal(t, []backend.Axis{{Size: 6, Stride: 0}, {Size: 20, Stride: 1}}, repeated)
}
