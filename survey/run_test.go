package survey_test

import (
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/store"
	"github.com/golattice/go-lattice/survey"
)

func TestEachPointGetsTheBitsOfTheMergedCloud(t *testing.T) {
	t.Parallel()
	// Where two strips overlap, they take turns.
	strip := func(n int) *cloud.Cloud {
		return cut(func(i int, x, y float64) bool { return int(math.Floor((x+y+float64(i%2)*30)/100)) == n })
	}
	for name, f := range map[string]files{
		"uneven": {
			"a.laz": square(0, 0, 33.33, 180), "b.las": square(33.33, 0, 180, 0.9), "c.laz": square(33.33, 0.9, 101, 180),
			"d.ply": square(101, 0.9, 180, 77.7), "e.csv": square(101, 77.7, 180, 180), "empty.laz": square(0, 0, 0, 0),
		},
		"buffered": grid(3, 7.3, "laz"),
		"strips":   {"0.las": strip(0), "1.las": strip(1), "2.las": strip(2), "3.las": strip(3)},
		"a copy":   {"all.las": whole(), "again.laz": whole(), "excerpt.las": square(20, 20, 60, 60)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := f.write(t)
			for _, shards := range []int{1, 3} {
				j := newJob(t, in)
				j.model = network(model.WithMaxMemory(int64(shards) * 2e6))
				for shard := range shards {
					states, errs := j.run(shard, shards)
					require.Empty(t, states[survey.Failed], errs)
				}
				j.requireAsWhole(f)
			}
		})
	}
}

func TestSeparateFilesDifferFromTheMergedCloud(t *testing.T) {
	t.Parallel()
	j := newJob(t, grid(2, 0, "las").write(t))
	j.options.Grouping = survey.Separate
	j.run(0, 1)
	points, wrong := j.differing(expected().Row)
	assert.Greater(t, wrong, points/20)
}

func TestAGapAndAnOriginAtTheMinimum(t *testing.T) {
	t.Parallel()
	f := grid(3, 0, "las")
	delete(f, "1_1.las")
	merged := cut(func(_ int, x, y float64) bool { return x < 60 || x >= 120 || y < 60 || y >= 120 })
	rowOf, ids := map[int]int{}, kit.Must(merged.Attribute("id"))
	for row := range merged.Points {
		rowOf[int(ids.At(row))] = row
	}
	in := f.write(t)
	for _, m := range []*model.Model{network(), network(model.WithMinimumOrigin())} {
		want, j := kit.Must(m.Predict(t.Context(), merged)), newJob(t, in)
		j.model = m
		j.run(1, 2)
		j.run(0, 2)
		points, wrong := j.differing(func(id int) []float32 { return want.Row(rowOf[id]) })
		assert.Equal(t, []int{len(merged.Points), 0}, []int{points, wrong})
	}
}

func TestBoundsThatThePointsContradict(t *testing.T) {
	t.Parallel()
	// The first point of wide.las is in its south-west corner, so it cannot tell that a corner is not all.
	f := files{"wide.las": square(0, 0, 180, 30), "west.las": square(0, 30, 90, 180), "east.las": square(90, 30, 180, 180)}
	for name, lie := range map[string]func([]byte) []byte{
		"zero": claim(0, 0, 0, 0), "not a number": claim(math.NaN(), 0, 1, 1), "huge": claim(-1e9, -1e9, 1e9, 1e9),
		"elsewhere": claim(east+5000, north, east+5180, north+30), "a corner": claim(east, north, east+5, north+5),
	} {
		in := f.write(t)
		edit(t, in, "wide.las", lie)
		orders := [][]int{{0}}
		if name == "a corner" {
			orders = append(orders, []int{0, 1, 2}, []int{2, 1, 0}, []int{2, 0, 1})
		}
		for _, order := range orders {
			t.Run(fmt.Sprint(name, order), func(t *testing.T) {
				t.Parallel()
				j := newJob(t, in)
				for _, shard := range order {
					j.run(shard, len(order))
				}
				j.requireAsWhole(f)
				states, _ := j.status()
				assert.Len(t, states[survey.Done], len(f))
			})
		}
	}
}

func TestAFileThatSeemsToBeAloneIsCheckedToo(t *testing.T) {
	t.Parallel()
	f := files{"a.las": square(0, 0, 100, 180), "b.las": square(100, 0, 180, 180)}
	in := f.write(t)
	edit(t, in, "a.las", claim(east, north, east+5, north+5))
	j := newJob(t, in)
	j.options.Records = ""
	j.run(0, 1)
	j.requireAsWhole(f)
}

func TestANeighbourThatCannotBeReadFailsOnlyTheFilesThatNeedIt(t *testing.T) {
	t.Parallel()
	f := grid(3, 0, "laz")
	for name, damage := range map[string]func([]byte) []byte{
		"cut short": func(file []byte) []byte { return file[:len(file)/2] },
		"no header": func([]byte) []byte { return nil },
	} {
		in := f.write(t)
		sound := kit.Must(os.ReadFile(filepath.Join(in, "0_0.laz")))
		edit(t, in, "0_0.laz", damage)
		j := newJob(t, in)
		states, errs := j.run(0, 1)
		require.Equal(t, []string{"0_0.laz", "0_1.laz", "1_0.laz", "1_1.laz"}, states[survey.Failed], name)
		assert.Regexp(t, `1_1.laz: it needs a neighbour that cannot be read: .*0_0.laz`, errs["1_1.laz"])
		_, wrong := j.differing(expected().Row)
		assert.Zero(t, wrong)

		later, errs := j.status()
		assert.Equal(t, states, later)
		require.ErrorContains(t, errs["1_1.laz"], "0_0.laz")

		edit(t, in, "0_0.laz", func([]byte) []byte { return sound })
		j.work.SkipDone = true
		later, _ = j.run(0, 1)
		assert.Equal(t, states[survey.Failed], later[survey.Done])
		j.requireAsWhole(f)
	}
}

func TestAFileIsDoneUntilItOrANeighbourChanges(t *testing.T) {
	t.Parallel()
	in := grid(3, 0, "las").write(t)
	j := newJob(t, in)
	j.work.SkipDone = true
	first, _ := j.run(0, 2)
	states, _ := j.status()
	assert.Equal(t, first[survey.Done], states[survey.Done])
	assert.Len(t, states[survey.Missing], 9-len(first[survey.Done]))
	states, _ = j.run(0, 1)
	assert.Equal(t, first[survey.Done], states[survey.Skipped])

	around := []string{"1_1.las", "1_2.las", "2_1.las", "2_2.las"}
	edit(t, in, "2_2.las", writtenIn(2020))
	states, _ = j.run(0, 1)
	assert.Equal(t, around, states[survey.Done])
	require.NoError(t, os.Remove(filepath.Join(in, "2_2.las")))
	states, _ = j.run(0, 1)
	assert.Equal(t, around[:3], states[survey.Done])
}

func TestOneShardCanRunTwiceAtOnce(t *testing.T) {
	t.Parallel()
	f := grid(2, 0, "laz")
	j := newJob(t, f.write(t))
	var both sync.WaitGroup
	for range 2 {
		both.Go(func() { j.run(0, 1) })
	}
	both.Wait()
	j.requireAsWhole(f)
	assert.Len(t, kit.Must(os.ReadDir(j.out)), 2*len(f)+1, "outputs, receipts and the records")
}

func TestEachFileIsDecodedOnce(t *testing.T) {
	t.Parallel()
	j, counted := newJob(t, grid(3, 0, "laz").write(t)), &counting{bytes: map[string]int64{}}
	j.options.Store, j.model = counted, network(model.WithMaxMemory(2e6))
	j.work.Digest = func(int) (string, error) { return "", nil }
	var last, total int
	j.work.Tiles.Progress = func(done, of int) {
		assert.GreaterOrEqual(t, done, last)
		last, total = done, of
	}
	j.run(0, 1)
	assert.Equal(t, total, last)
	require.Len(t, counted.bytes, 9)
	for name, bytes := range counted.bytes {
		assert.Less(t, bytes, kit.Must(os.Stat(name)).Size()*3/2, name)
	}
}

// failing is a store that goes away once something has been written.
type failing struct {
	store.Files
	out string
}

func (f failing) Open(ctx context.Context, name string) (store.File, error) {
	if written, _ := filepath.Glob(filepath.Join(f.out, "*.rows")); written != nil {
		return nil, store.ErrUnavailable
	}
	return f.Files.Open(ctx, name)
}

func TestAStoreThatGoesAwayStopsTheRunAndFailsNoFile(t *testing.T) {
	t.Parallel()
	j := newJob(t, grid(3, 0, "las").write(t))
	j.options.Store = failing{out: j.out}
	s, w, _, _ := j.plan()
	outcomes, err := s.Run(t.Context(), w)
	require.ErrorIs(t, err, store.ErrUnavailable)
	assert.Empty(t, outcomes)
}

// many writes copies of one small tile, in columns, by moving its header.
func many(t *testing.T, columns, rows int) (folder string) {
	folder = files{"tile.las": square(0, 0, 3, 3)}.write(t)
	tile := kit.Must(os.ReadFile(filepath.Join(folder, "tile.las")))
	require.NoError(t, os.Remove(filepath.Join(folder, "tile.las")))
	for i := range columns * rows {
		moved, by := slices.Clone(tile), []float64{float64(i / rows * 3), float64(i % rows * 3)}
		for at, axis := range map[int]int{155: 0, 163: 1, 179: 0, 187: 0, 195: 1, 203: 1} {
			le.PutUint64(moved[at:], math.Float64bits(math.Float64frombits(le.Uint64(tile[at:]))+by[axis]))
		}
		require.NoError(t, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%02d_%02d.las", i/rows, i%rows)), moved, 0o600))
	}
	return folder
}

func TestShardsAreCompactAndBalancedAndShareOneIndex(t *testing.T) {
	t.Parallel()
	const columns, rows = 36, 30
	j := newJob(t, many(t, columns, rows))
	planned, _, _, _ := j.plan()

	counted := &counting{bytes: map[string]int64{}}
	j.options.Store = counted
	s, _, _, _ := j.plan()
	assert.Empty(t, counted.bytes)
	assert.Zero(t, counted.listings)
	for _, n := range []int{1, 2, 7, 12} {
		seen := map[int]int{}
		for i := range n {
			shard := kit.Must(s.Shard(i, n))
			require.Equal(t, kit.Must(planned.Shard(i, n)), shard)
			assert.InDelta(t, columns*rows/n, len(shard), 2)
			xs, ys := map[int]bool{}, map[int]bool{}
			for _, file := range shard {
				seen[file]++
				xs[file/rows], ys[file%rows] = true, true
			}
			assert.Less(t, float64(len(xs)+len(ys)), 2.4*math.Sqrt(float64(len(shard))), "a square has 2")
		}
		assert.Equal(t, slices.Repeat([]int{1}, columns*rows), slices.Collect(maps.Values(seen)))
	}
	require.Error(t, kit.Err(s.Shard(2, 2)))

	files{"late.las": square(0, 0, 0, 0)}.writeIn(j.in)
	s, _, _, _ = j.plan()
	assert.Len(t, s.List(), columns*rows+1)
}

func TestMoreShardsThanFiles(t *testing.T) {
	t.Parallel()
	f := grid(2, 0, "las")
	j := newJob(t, f.write(t))
	for shard := range 7 {
		states, _ := j.run(shard, 7)
		assert.LessOrEqual(t, len(states[survey.Done]), 1)
	}
	j.requireAsWhole(f)
}
