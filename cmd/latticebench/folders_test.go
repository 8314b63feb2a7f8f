package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

// cutUnevenly writes a cloud as five files, and returns their folder and the rows that each has.
func cutUnevenly(t *testing.T, path string) (folder string, rows [5][]int) {
	c, folder := kit.Must(cloud.ReadFile(path)), t.TempDir()
	bounds := kit.Must(c.Chunks().Summarize()).Coordinates
	for i, p := range c.Points {
		x, y := (p[0]-bounds[0].Min)/(bounds[0].Max-bounds[0].Min), (p[1]-bounds[1].Min)/(bounds[1].Max-bounds[1].Min)
		file := int(math.Min(x/0.37, 2))
		if y > 0.613 {
			file = 3 + int(math.Min(x/0.93, 1))
		}
		rows[file] = append(rows[file], i)
	}
	for file := range rows {
		kit.Must(cloud.WriteFile(filepath.Join(folder, fmt.Sprint(file, ".laz")), kit.Must(c.Select(rows[file]))))
	}
	return folder, rows
}

func checkAsWhole(t *testing.T, path string) {
	in, rows := cutUnevenly(t, path)
	out, b := t.TempDir(), newBucket(t)
	done(t, "run", path, "--keep", "none", "--out", out+"/whole.las")
	whole := kit.Must(cloud.ReadFile(out + "/whole.las"))

	o := done(t, "run", in, "--keep", "none", "--out", out+"/one/")
	assert.Contains(t, o.stderr, "5 files are one survey")
	assert.Regexp(t, fmt.Sprintf(`survey +5 files, %d points`, len(whole.Points)), o.stdout)
	b.upload("in", in)
	b.Traffic()
	b.done("run", inBucket+"in", "--keep", "none", "--out", inBucket+"out/")
	fetched, size := b.Traffic().Bytes, 0
	for shard := range 2 {
		done(t, "run", in, "--keep", "none", "--out", out+"/shards/", "--shard", fmt.Sprint(shard, "/2"))
	}
	for file := range rows {
		name := fmt.Sprint(file, ".laz")
		want := kit.Must(kit.Must(whole.Select(rows[file])).Attribute("classification"))
		got := kit.Must(kit.Must(cloud.ReadFile(out + "/one/" + name)).Attribute("classification"))
		require.True(t, assert.ObjectsAreEqual(want, got), name)
		written := kit.Must(os.ReadFile(out + "/one/" + name))
		require.True(t, assert.ObjectsAreEqual(written, kit.Must(os.ReadFile(out+"/shards/"+name))), name)
		require.True(t, assert.ObjectsAreEqual(written, b.Get("out/"+name)), name)
		size += len(b.Get("in/" + name))
	}
	const headers = 3 * 2 * 16 << 10 // of the input twice and of the output once, with their ends
	assert.Less(t, fetched, int64(size+len(rows)*headers))
}

func TestAFolderGivesTheClassesOfTheWhole(t *testing.T) {
	t.Parallel()
	t.Run("simulated", func(t *testing.T) { checkAsWhole(t, kit.Testdata("clouds/town.las")) })
	t.Run("real", func(t *testing.T) {
		kit.Slow(t)
		checkAsWhole(t, kit.Shared(t, "aerial/test/fr_lhd_town_0292_6833_thinned.laz"))
	})
}

func TestPlanShardsStatusAndOnePicture(t *testing.T) {
	t.Parallel()
	in, _ := cutUnevenly(t, kit.Testdata("clouds/town.las"))
	out := t.TempDir()
	run := func(flags ...string) outcome {
		return latticebench(t, append([]string{"run", in, "--out", out + "/{}.las", "--json"}, flags...)...)
	}
	plan := decode[planReport](t, run("--plan"))
	assert.Equal(t, []int{5, 1}, []int{plan.Files, plan.Clouds})
	assert.Len(t, kit.Must(os.ReadDir(out)), 1)

	first := decode[[]runReport](t, run("--shard", "0/2"))
	o := run("--status")
	status := decode[statusReport](t, o)
	assert.Equal(t, []int{exitFailed, len(first), 5 - len(first)}, []int{o.status, status.Done, len(status.Missing)})

	all := decode[[]runReport](t, run("--skip-existing", "--picture", out+"/resumed.png"))
	assert.True(t, all[0].AlreadyDone || all[4].AlreadyDone)
	assert.Equal(t, exitDone, run("--status").status)
	run("--picture", out+"/fresh.png")
	assert.True(t, assert.ObjectsAreEqual(kit.Must(os.ReadFile(out+"/fresh.png")), kit.Must(os.ReadFile(out+"/resumed.png"))))

	require.NoError(t, os.Truncate(in+"/4.laz", 600))
	assert.Contains(t, run("--shard", "0/1").stderr, "5 of 5 clouds failed")
	assert.Contains(t, decode[statusReport](t, run("--status")).Failed[0].Error, "4.laz")
	assert.Len(t, decode[[]runReport](t, run("--separate", "--unchecked")), 4)

	requireRefusals(t, []refusal{
		{exitUsage, "give I/N", []string{"run", in, "--shard", "2/2"}},
		{exitUsage, "an output for each file", []string{"run", in, "--shard", "0/2", "--picture", out + "/all.png"}},
		{exitUsage, "name it with --out", []string{"run", in, "--status"}},
		{exitUsage, "none of the others", []string{"run", in, "--separate", "--together"}},
		{exitUsage, "make 2 clouds", []string{"run", street, kit.Testdata("clouds/street.bin"), "--picture", out + "/all.png"}},
	})
}
