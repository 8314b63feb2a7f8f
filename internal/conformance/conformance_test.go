package conformance_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/conformance"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/tensorfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/tensor"
)

func replay(t *testing.T, d *tensor.Device, set string) {
	for _, c := range kit.Must(conformance.ReadSet(set)) {
		assert.NoError(t, kit.Err(c.Verify(t.Context(), d, 0)), c.Name)
	}
}

func TestEveryCaseOnEveryDevice(t *testing.T) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		if kit.Interpreted(d) {
			kit.Slow(t)
		}
		replay(t, d, kit.Testdata("conformance"))
	})
}

func TestTheFullSets(t *testing.T) {
	t.Parallel()
	replay(t, kit.CPU(), kit.Shared(t, "conformance/cases"))
	replay(t, kit.CPU(), kit.Shared(t, "conformance/published"))
}

// changed returns a copy of a case, with the tensors of one of its files edited.
func changed(t *testing.T, name, file string, edit func(map[string]*tensorfile.Entry)) conformance.Case {
	cases := kit.Must(conformance.ReadSet(kit.Testdata("conformance")))
	c := cases[slices.IndexFunc(cases, func(c conformance.Case) bool { return c.Name == name })]
	c.Dir = kit.CopyDir(t, c.Dir)
	kit.EditTensors(t, filepath.Join(c.Dir, file+".safetensors"), edit)
	return c
}

func TestACaseFailsIfAnythingInItIsChanged(t *testing.T) {
	t.Parallel()
	type entries = map[string]*tensorfile.Entry
	for _, c := range []struct {
		says, file string
		edit       func(entries)
	}{
		{"1 of", "expected", func(e entries) { hostmem.As[float32](e["output.features"].Data)[7] += 0.01 }},
		{"1 of", "expected", func(e entries) { hostmem.As[uint32](e["output.features"].Data)[7] = 0x7fc00000 }},
		{"1 of", "expected", func(e entries) { hostmem.As[uint32](e["output.features"].Data)[7] = 0x7f800000 }},
		{"has cell", "expected", func(e entries) { hostmem.As[int32](e["output.coords"].Data)[1] += 1000 }},
		{"the shape is", "expected", func(e entries) { hostmem.As[int32](e["output.active"].Data)[0]-- }},
		{"has no output.coords", "expected", func(e entries) { delete(e, "output.coords") }},
		{`expected ["more"]`, "expected", func(e entries) { e["more"] = e["output.active"] }},
		{`["x_active"] are missing, and ["y"] are unexpected`, "inputs", func(e entries) { e["y"] = e["x_active"]; delete(e, "x_active") }},
		{"active row count is 1000000", "inputs", func(e entries) { hostmem.As[int32](e["x_active"].Data)[0] = 1e6 }},
		{"active row count is -1", "inputs", func(e entries) { hostmem.As[int32](e["x_active"].Data)[0] = -1 }},
		{"both hold cell", "inputs", func(e entries) { clear(e["x_coords"].Data) }},
	} {
		require.ErrorContains(t, kit.Err(changed(t, "subm_k3_c3_5", c.file, c.edit).Verify(t.Context(), kit.CPU(), 0)), c.says)
	}
	beyond := changed(t, "global_sum_avg_empty_batches", "inputs", func(e entries) { hostmem.As[int32](e["x_coords"].Data)[0] = 4 })
	assert.ErrorContains(t, kit.Err(beyond.Verify(t.Context(), kit.CPU(), 0)), "batch size is fixed at 4")
}

func TestTheOrderOfRowsIsNotCompared(t *testing.T) {
	t.Parallel()
	c := changed(t, "subm_k3_c3_5", "expected", func(e map[string]*tensorfile.Entry) {
		slices.Reverse(hostmem.As[[4]int32](e["output.coords"].Data))
		slices.Reverse(hostmem.As[[5]float32](e["output.features"].Data))
	})
	assert.Less(t, kit.Must(c.Verify(t.Context(), kit.CPU(), 0)), 1e-5)
}

func TestBadManifests(t *testing.T) {
	t.Parallel()
	for says, text := range map[string]string{
		"no cases":      `{"cases": []}`,
		"rtol and atol": `{"cases": [{"name": "a"}]}`,
		"in the set":    `{"cases": [{"name": "../a", "rtol": 1, "atol": 1}]}`,
		"unexpected":    `{"cases": [`,
	} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "manifest.json"), []byte(text), 0o600))
		assert.ErrorContains(t, kit.Err(conformance.ReadSet(dir)), says)
	}
}
