package main

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

// variant returns a variant of one simulated scene.
func variant(t *testing.T, name string) string { return kit.Shared(t, "faults/"+name+".laz") }

func classesIn(t *testing.T, args ...string) []uint8 {
	out := filepath.Join(t.TempDir(), "out.las")
	done(t, append([]string{"run", "--out", out}, args...)...)
	classes, _ := cloud.Values[uint8](kit.Must(kit.Must(cloud.ReadFile(out)).Attribute("classification")))
	return classes
}

func TestVariantsOfASceneScoreAsItDoes(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"base", "noise_withheld", "height_in_feet", "returns_number_zero"} {
		report := decode[evalReport](t, done(t, "eval", variant(t, name), "--json"))
		assert.GreaterOrEqual(t, report.Accuracy, 0.999, name)
		assert.Greater(t, report.IoU["building"], 0.99, name)
	}
}

func TestWithheldPointsKeepTheirClassesAndChangeNoOthers(t *testing.T) {
	t.Parallel()
	want, got := classesIn(t, variant(t, "base")), classesIn(t, variant(t, "noise_withheld"))
	before, _ := cloud.Values[uint8](kit.Must(kit.Must(cloud.ReadFile(variant(t, "noise_withheld"))).Attribute("classification")))
	require.Len(t, got, len(want)+60)
	assert.Equal(t, want, got[:len(want)])
	assert.Equal(t, before[len(want):], got[len(want):])
	assert.Equal(t, slices.Concat(slices.Repeat([]uint8{7}, 30), slices.Repeat([]uint8{18}, 30)), got[len(want):])
}

func TestEveryCommandRefusesWhatIsNotProjected(t *testing.T) {
	t.Parallel()
	out := filepath.Join(t.TempDir(), "model")
	for _, name := range []string{"degrees", "geocentric"} {
		for _, command := range [][]string{{"run"}, {"run", "--tile", "50"}, {"eval"}, {"train", "--out", out}, {"quantize", "--out", out}} {
			requireRefusals(t, []refusal{{exitFailed, "project it first", append(command, variant(t, name))}})
		}
	}
}

func TestASurveyThatIsLabelledInOneCornerIsValidatedThere(t *testing.T) {
	t.Parallel()
	args := []string{"train", variant(t, "label_corner"), "--classes", "ground=2,vegetation=5,building=6", "--out", t.TempDir(), "--json"}
	report := decode[trainReport](t, done(t, append(args, quickly...)...))
	assert.Equal(t, []string{"building", "ground", "vegetation"}, keysOf(report.Validation.IoU))
}
