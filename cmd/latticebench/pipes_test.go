package main

import (
	"bytes"
	"encoding/json"
	"image/png"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/detect"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/store"
)

// piped runs the command with a file's bytes on standard input.
func piped(t *testing.T, file string, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	stdin := iotest.HalfReader(bytes.NewReader(kit.Must(os.ReadFile(file))))
	status := executeIn(t.Context(), &places{Store: store.Files{}, stdin: stdin, stdout: &stdout}, args, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

func TestAPipeGivesTheBytesOfAFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, extension := range []string{".las", ".laz", ".ply", ".csv"} {
		in, out := dir+"/in"+extension, dir+"/out"+extension
		done(t, "convert", street, in)
		done(t, "run", in, "--out", out, "--unchecked")
		o := piped(t, in, "run", "-", "--out", "-", "--unchecked", "--json")
		assert.True(t, bytes.Equal(kit.Must(os.ReadFile(out)), []byte(o.stdout)), extension)
		assert.Contains(t, o.stderr, `"out": "-"`)
		assert.Equal(t, done(t, "info", in), piped(t, in, "info", "-"))
	}
	assert.NoFileExists(t, ".-.receipt")
	done(t, "convert", dir+"/in.laz", dir+"/want.csv")
	assert.Equal(t, string(kit.Must(os.ReadFile(dir+"/want.csv"))), piped(t, dir+"/in.laz", "convert", "-", "-", "--format", "csv").stdout)

	piped(t, dir+"/in.laz", "run", "-", "--out", dir+"/folder/", "--unchecked")
	entries := kit.Must(os.ReadDir(dir + "/folder"))
	require.Len(t, entries, 1, "there is no receipt")
	assert.Equal(t, "stdin.laz", entries[0].Name())
}

func TestOtherThingsGoThroughPipes(t *testing.T) {
	t.Parallel()
	var frame detect.Frame
	require.NoError(t, json.Unmarshal([]byte(piped(t, wholeStreet, "run", "-", "--columns", "4", "--model", tinyDetector, "--out", "-").stdout), &frame))
	requireCars(t, frame.Boxes, 0)

	picture := done(t, "run", scan(t, 1, 2, 3, 0), "--unchecked", "--picture", "-").stdout
	require.NoError(t, kit.Err(png.DecodeConfig(strings.NewReader(picture))))

	recorded, weights := recordingFixture("shuffled.mcap"), kit.Testdata("detector/checkpoint.pth")
	copied := t.TempDir() + "/copy.mcap"
	done(t, "convert", recorded, copied)
	assert.Equal(t, string(kit.Must(os.ReadFile(copied))), piped(t, recorded, "convert", "-", "-").stdout)
	assert.Equal(t, done(t, "info", weights), piped(t, weights, "info", "-"))
}

func TestMistakesWithPipes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	requireRefusals(t, []refusal{
		{exitUsage, "two inputs", []string{"run", "-", "-"}},
		{exitUsage, "two inputs", []string{"train", "-", "--validate", "-", "--out", dir}},
		{exitUsage, "two outputs", []string{"run", street, "--out", "-", "--picture", "-"}},
		{exitUsage, "a model is a folder", []string{"run", street, "--model", "-"}},
		{exitUsage, "a model is a folder", []string{"export", "--out", "-"}},
		{exitUsage, "names one file", []string{"run", street, town, "--out", "-"}},
		{exitUsage, "standard output is none", []string{"run", street, "--out", "-", "--skip-existing"}},
		{exitUsage, "choose from", []string{"convert", street, "-", "--format", "e57"}},
		{exitUsage, "cannot be written as .json", []string{"run", street, "--out", "-", "--format", "json"}},
		{exitUsage, "goes by its extension", []string{"convert", street, dir + "/a.las", "--format", "ply"}},
	})
	whole := kit.Must(os.ReadFile(town))
	for content, says := range map[string]string{"": "-: byte 0: corrupt", string(whole[:len(whole)/2]): "truncated"} {
		o := piped(t, textFile(t, dir, "in", content), "convert", "-", "-")
		assert.Equal(t, outcome{exitFailed, "", o.stderr}, o)
		assert.Contains(t, o.stderr, says)
	}
}

func TestARedirectedInputIsNotOverwritten(t *testing.T) {
	t.Parallel()
	name := textFile(t, t.TempDir(), "a.csv", "x,y,z\n1,2,3\n")
	stdin := kit.Must(os.Open(name))
	defer stdin.Close()
	var stderr strings.Builder
	assert.Equal(t, exitUsage, executeIn(t.Context(), &places{Store: store.Files{}, stdin: stdin}, []string{"convert", "-", name}, &stderr))
	assert.Contains(t, stderr.String(), "is the input")
}

func TestAClosedPipeEndsTheCommandQuietly(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("it has no SIGPIPE")
	}
	var stderr strings.Builder
	temporary := t.TempDir()
	cmd := process(t, testBinary, "convert", town, "-")
	cmd.Env, cmd.Stderr = append(cmd.Env, "TMPDIR="+temporary), &stderr
	pipe := kit.Must(cmd.StdoutPipe())
	require.NoError(t, cmd.Start())
	require.NoError(t, pipe.Close())
	require.ErrorContains(t, cmd.Wait(), "broken pipe")
	assert.Empty(t, stderr.String())
	assert.Empty(t, kit.Must(os.ReadDir(temporary)))
}
