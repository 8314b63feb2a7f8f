package main

import (
	"bytes"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

func textFile(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestInfoOfACloud(t *testing.T) {
	t.Parallel()
	path := textFile(t, t.TempDir(), "a.txt", "X;Y;Z;Intensity;Empty\n1,5;2;3;10;nan\nnan;0;0;20;nan\n2,5;4;3;60;nan\n")
	assert.JSONEq(t, `{
		"format": "text", "detail": "separated by semicolons, decimal comma", "points": 3, "finite": 2,
		"min": [1.5, 2, 3], "max": [2.5, 4, 3], "mean": [2, 3, 3],
		"attributes": {
			"intensity": {"type": "float64", "min": 10, "max": 60, "mean": 30},
			"empty": {"type": "float64", "min": null, "max": null, "mean": null}
		}
	}`, done(t, "info", path, "--json").stdout)
	assert.Contains(t, latticebench(t, "info", path).stdout, "3, of which 1 are not finite")
	assert.JSONEq(t, `{
		"format": "bin", "detail": "4 float32 columns", "points": 0, "finite": 0, "min": null, "max": null, "mean": null,
		"attributes": {"intensity": {"type": "float32", "min": null, "max": null, "mean": null}}
	}`, done(t, "info", scan(t), "--json").stdout)

	path = textFile(t, t.TempDir(), "b.txt", "7 8 9\n1|1,234|2,345|3,456\n")
	o := latticebench(t, "info", path, "--json", "--skip-lines", "1", "--delimiter", "bar", "--decimal", "comma", "--names", "_,z,y,x")
	assert.Equal(t, []float64{3.456, 2.345, 1.234}, decode[cloudInfo](t, o).Mean)
}

func TestConvertThroughEveryFormat(t *testing.T) {
	t.Parallel()
	dir, from := t.TempDir(), street
	for _, name := range []string{"a.ply", "a.PCD", "a.npy", "a.las", "a.csv"} {
		to := filepath.Join(dir, name)
		require.Equal(t, 2243, decode[convertReport](t, latticebench(t, "convert", from, to, "--json")).Points)
		from = to
	}
	want, got := decode[cloudInfo](t, latticebench(t, "info", street, "--json")), decode[cloudInfo](t, latticebench(t, "info", from, "--json"))
	require.Len(t, got.Mean, 3)
	assert.InDeltaSlice(t, want.Mean, got.Mean, 1e-6)
	require.Equal(t, []string{"classification", "instance", "intensity"}, keysOf(want.Attributes))
	for name, a := range want.Attributes {
		assert.InDelta(t, *a.Mean, *got.Attributes[name].Mean, 1e-7, name)
	}

	holed, out := scan(t, 1, 2, 3, 4, float32(math.NaN()), 0, 0, 0), filepath.Join(dir, "finite.las")
	assert.Equal(t, exitFailed, latticebench(t, "convert", holed, out).status)
	assert.Equal(t, convertReport{holed, out, cloud.LAS, 1, 1}, decode[convertReport](t, latticebench(t, "convert", holed, out, "--finite", "--json")))
}

// The fixture's second channel is always the greater, and is written as 5.
var classifier = []string{"--model", kit.Testdata("model_v1"), "--backend", "cpu"}

func TestRunChangesOnlyTheClassification(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	in, picture := filepath.Join(dir, "in.las"), filepath.Join(dir, "out.png")
	require.Equal(t, exitDone, latticebench(t, "convert", street, in).status)
	before := kit.Must(cloud.ReadFile(in))
	require.Len(t, before.Points, 2243)
	want := before.With(cloud.NewAttribute("classification", slices.Repeat([]uint8{5}, len(before.Points))))
	outputs := map[string][]string{"out.las": {"--picture", picture}, "out.ply": nil, "out.pcd": nil, "out.csv": nil}
	for name, flags := range outputs {
		out := filepath.Join(dir, name)
		done(t, slices.Concat([]string{"run", in, "--out", out, "--keep", "none"}, classifier, flags)...)
		after := kit.Must(cloud.ReadFile(out))
		require.Equal(t, want.Points, after.Points)
		require.Len(t, after.Attributes, len(want.Attributes))
		for _, a := range want.Attributes {
			got := kit.Must(after.Attribute(a.Name()))
			for i := range want.Points {
				require.InDelta(t, a.At(i), got.At(i), 1e-7, a.Name())
			}
		}
	}
	assert.NoError(t, kit.Err(png.Decode(bytes.NewReader(kit.Must(os.ReadFile(picture))))))
}

func TestOneBadFileInAFolderDoesNotStopTheRest(t *testing.T) {
	t.Parallel()
	dir, out := t.TempDir(), t.TempDir()
	for name, text := range map[string]string{"a.csv": "x,y,z,i\n1,2,3,4\n", "b.ply": "ply\nformat ascii 1.0\n", "c.xyz": "1.5 2 3 4\n", "notes.md": "?", ".hidden.csv": "?"} {
		textFile(t, dir, name, text)
	}
	o := latticebench(t, append([]string{"run", dir, "--json", "--out", out, "--picture", filepath.Join(out, "{}-view.png")}, classifier...)...)
	assert.Equal(t, exitFailed, o.status)
	assert.Regexp(t, `(?s)b.ply: line \d.*1 of 3 clouds failed`, o.stderr)
	assert.Len(t, decode[[]runReport](t, o), 2)
	var written []string
	for _, entry := range kit.Must(os.ReadDir(out)) {
		if filepath.Ext(entry.Name()) != ".receipt" {
			written = append(written, entry.Name())
		}
	}
	assert.Equal(t, []string{"a-view.png", "a.csv", "c-view.png", "c.csv"}, written)
}

func TestMistakesWithClouds(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	a, twin := textFile(t, dir, "a.csv", "x,y,z\n1,2,3\n"), textFile(t, dir, "a.txt", "1,5,2,5,3,5\n4,25,5,5,6,75\n")
	requireRefusals(t, []refusal{
		{exitUsage, "must end in .las", []string{"convert", a, filepath.Join(dir, "b.e57")}},
		{exitUsage, "is the input", []string{"convert", a, a}},
		{exitUsage, "is the input", []string{"run", twin, a, "--out", dir}},
		{exitUsage, "would be written to", []string{"run", dir, "--out", filepath.Join(dir, "{}.ply")}},
		{exitUsage, "must end in .png", []string{"run", a, "--picture", filepath.Join(dir, "a.jpg")}},
		{exitUsage, "--decimal", []string{"info", a, "--decimal", "dot"}},
		{exitFailed, "no clouds", []string{"run", t.TempDir()}},
	})
	assert.Len(t, kit.Must(os.ReadDir(dir)), 2)
}
