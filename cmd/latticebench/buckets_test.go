package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/internal/testkit/s3kit"
)

// bucket is a mock server, and the command with that for its S3.
type bucket struct {
	*s3kit.Server
	t *testing.T
}

const inBucket = s3kit.Root + "/"

func newBucket(t *testing.T) bucket { return bucket{s3kit.New(t), t} }

func (b bucket) latticebench(args ...string) outcome {
	var stdout, stderr strings.Builder
	status := executeIn(b.t.Context(), &places{Store: b.Store(), stdout: &stdout}, args, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

func (b bucket) done(args ...string) outcome {
	b.t.Helper()
	o := b.latticebench(args...)
	require.Equal(b.t, exitDone, o.status, o.stderr)
	return o
}

func (b bucket) refuses(says string, args ...string) {
	b.t.Helper()
	o := b.latticebench(args...)
	assert.NotEqual(b.t, exitDone, o.status, args)
	assert.Regexp(b.t, `^latticebench: [^\n]*\n$`, o.stderr)
	assert.Contains(b.t, o.stderr, says)
}

// upload takes a file or a folder.
func (b bucket) upload(key, local string) {
	require.NoError(b.t, filepath.WalkDir(local, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			b.Put(key+filepath.ToSlash(path[len(filepath.Clean(local)):]), kit.Must(os.ReadFile(path)))
		}
		return err
	}))
}

func TestAFolderGoesFromBucketToBucket(t *testing.T) {
	t.Parallel()
	b, dir := newBucket(t), t.TempDir()
	b.SetPage(2)
	done(t, "convert", street, dir+"/a b+c.laz")
	b.upload("tiles/a b+c.laz", dir+"/a b+c.laz")
	for _, key := range []string{"tiles/z.csv", "tiles/notes.md", "tiles/deep/d.csv", "tiles2/e.csv"} {
		b.Put(key, []byte("x,y,z\n1000,2,3\n"))
	}
	b.done("export", "--out", inBucket+"model")
	args := []string{"run", inBucket + "tiles", "--model", inBucket + "model/", "--out", inBucket + "out/", "--unchecked", "--skip-existing", "--json"}
	reports := decode[[]runReport](t, b.done(args...))
	assert.Equal(t, inBucket+"out/a b+c.laz", reports[0].Out)
	assert.Equal(t, []string{"out/.a b+c.laz.receipt", "out/.z.csv.receipt", "out/a b+c.laz", "out/z.csv"}, b.Keys("out"))
	done(t, "run", dir+"/a b+c.laz", "--out", dir+"/want.laz", "--unchecked")
	assert.True(t, bytes.Equal(kit.Must(os.ReadFile(dir+"/want.laz")), b.Get("out/a b+c.laz")))

	b.Put("out/z.csv", []byte("another's"))
	reports = decode[[]runReport](t, b.done(args...))
	assert.Equal(t, []bool{true, false}, []bool{reports[0].AlreadyDone, reports[1].AlreadyDone})

	b.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		isReceipt := strings.HasSuffix(r.URL.Path, ".receipt")
		if isReceipt {
			s3kit.Refuse(w, http.StatusForbidden, "AccessDenied", "Not today.")
		}
		return isReceipt
	})
	b.Traffic()
	assert.Contains(t, b.latticebench(args...).stderr, "Not today")
	assert.Zero(t, b.Traffic().Puts, "a receipt that cannot be read is no reason to do the work again")
}

func TestTheChecksAskNothingAboutEachFile(t *testing.T) {
	t.Parallel()
	traffic := func(files int) s3kit.Traffic {
		b := newBucket(t)
		for i := range files {
			b.Put(fmt.Sprintf("tiles/%d.las", i), nil)
		}
		b.refuses("no such folder", "run", inBucket+"tiles", "--out", inBucket+"out/{}.laz", "--picture", inBucket+"out/", "--model", "absent")
		return b.Traffic()
	}
	want := traffic(2)
	want.Lists += 2 // for the further pages
	assert.Equal(t, want, traffic(2500))
}

func TestOneOfManyInputsIsNotOverwritten(t *testing.T) {
	t.Parallel()
	in, out := t.TempDir(), t.TempDir()
	for i := range 150 {
		textFile(t, in, fmt.Sprint(i, ".csv"), "x,y,z\n1,2,3\n")
	}
	require.NoError(t, os.Link(in+"/7.csv", out+"/99.csv"))
	requireRefusals(t, []refusal{{exitUsage, "99.csv is the input", []string{"run", in, "--out", out}}})
}

func TestMistakesWithBuckets(t *testing.T) {
	t.Parallel()
	b := newBucket(t)
	b.upload("in/a.bin", street)
	b.Put("in/b.csv", []byte("x,y,z\n1,2,3\n"))
	b.Put("broken/graph.json", []byte("{"))
	b.refuses("has no bucket other", "run", street, "--out", "s3://other/a.las")
	b.refuses(inBucket+"absent.las: file does not exist", "run", inBucket+"absent.las")
	b.refuses("is the input", "run", inBucket+"in", "--out", inBucket+"in")
	b.refuses("is the input", "convert", inBucket+"in/b.csv", inBucket+"in/b.csv")
	b.refuses("no clouds", "run", inBucket+"broken/")
	b.refuses(inBucket+"broken/graph.json", "run", street, "--model", inBucket+"broken")
	b.refuses("holds a model already", "export", "--out", inBucket+"broken")
	b.refuses("holds the input", "export", "--model", inBucket+"broken/", "--out", inBucket+"broken", "--force")
	b.refuses("leads out of its bucket", "export", "--out", inBucket+"../../up")
	assert.Zero(t, b.Traffic().Puts)

	const secret = "s3://me:hunter2/x@bucket/a.las"
	b.Put("t.csv", []byte("path\n"+secret))
	for _, args := range [][]string{{"info", secret}, {secret}, {"run", street, "--out", "a", "--out", secret}, {"eval", inBucket + "t.csv"}} {
		o := b.latticebench(args...)
		assert.NotEqual(t, exitDone, o.status)
		assert.NotContains(t, o.stdout+o.stderr, "hunter2")
	}
}

func TestAModelInABucketIsNeverAMixOfTwo(t *testing.T) {
	t.Parallel()
	b := newBucket(t)
	b.upload("model", tinyDetector)
	b.Put("model/example.safetensors", []byte("the old model's"))
	b.Put("model/notes.md", []byte("mine"))
	b.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		fails := r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "model.json")
		if fails {
			s3kit.Refuse(w, http.StatusForbidden, "QuotaExceeded", "It is full.")
		}
		return fails
	})
	b.refuses("It is full", "export", "--out", inBucket+"model", "--force")
	b.refuses(inBucket+"model/graph.json", "info", inBucket+"model")
	b.Intercept(nil)
	b.done("export", "--out", inBucket+"model", "--force")
	assert.Equal(t, []string{"model/graph.json", "model/model.json", "model/notes.md", "model/weights.safetensors"}, b.Keys(""))
}

func TestADetectorIsExportedWithinABucket(t *testing.T) {
	t.Parallel()
	b := newBucket(t)
	b.upload("tools/cfgs/base.yaml", kit.Testdata("detector/config.yaml"))
	b.upload("run/last.pth", kit.Testdata("detector/checkpoint.pth"))
	b.Put("run/own.yaml", []byte("_BASE_CONFIG_: cfgs/base.yaml\n"))
	o := b.done("export", "--from", "openpcdet", "--config", inBucket+"run/own.yaml", "--checkpoint", inBucket+"run/last.pth",
		"--out", inBucket+"detector", "--json")
	assert.Equal(t, exportReport{inBucket + "run/own.yaml", inBucket + "run/last.pth", inBucket + "detector", []string{}}, decode[exportReport](t, o))
	assert.Equal(t, done(t, "info", kit.Testdata("detector/checkpoint.pth")), b.done("info", inBucket+"run/last.pth"))
	requireCars(t, decode[runReport](t, b.done("run", wholeStreet, "--model", inBucket+"detector", "--json")).Boxes, 0)
}

func TestABagIsReadFromABucket(t *testing.T) {
	t.Parallel()
	b := newBucket(t)
	b.upload("bag", recordingFixture("splits"))
	b.done("convert", inBucket+"bag/", inBucket+"scans/", "--format", "ply")
	assert.Equal(t, "scans/bag_000004.ply", b.Keys("scans")[4])
	b.refuses("is the input", "convert", inBucket+"bag", inBucket+b.Keys("bag/splits")[0])
}

func TestTrainingGoesOnFromABucket(t *testing.T) {
	t.Parallel()
	b := newBucket(t)
	b.upload("data/a.bin", street)
	b.upload("data/a.label", kit.Testdata("clouds/street_2k.label"))
	b.Put("lists/all.csv", []byte("path\n../data/a.bin\n"))
	args := []string{
		"train", inBucket + "lists/all.csv", "--out", inBucket + "model", "--backend", "cpu", "--holdout", "0",
		"--steps", "3", "--checkpoint-every", "1", "--voxel", "1", "--channels", "8,8", "--batch", "1", "--features", "one",
	}
	b.done(args...)
	assert.Equal(t, []string{"model/checkpoint.safetensors", "model/curves.png", "model/graph.json", "model/model.json", "model/weights.safetensors"}, b.Keys("model"))
	assert.Equal(t, 3+4, b.Traffic().Puts, "each checkpoint is sent")
	b.refuses(inBucket+"model/checkpoint.safetensors is of a run with steps 3", append(args, "--resume", "--steps", "4")...)
	assert.Contains(t, b.done("eval", inBucket+"data", "--model", inBucket+"model", "--json").stdout, inBucket+"data/a.bin")
}
