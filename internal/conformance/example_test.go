package conformance_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/internal/conformance"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/tensorfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/tensor"
)

var libraries = []string{"spconv", "minkowski", "torchsparse"}

func exported(t *testing.T, library string) string {
	return kit.CopyDir(t, kit.Testdata("exported/"+library))
}

func verifyExample(t *testing.T, dir string) error {
	e, err := conformance.ReadExample(dir)
	if err != nil {
		return err
	}
	return kit.Err(e.Verify(t.Context(), kit.CPU(), 0))
}

func replaceIn(t *testing.T, path, old, changed string) {
	data := kit.Must(os.ReadFile(path))
	require.Contains(t, string(data), old)
	require.NoError(t, os.WriteFile(path, bytes.Replace(data, []byte(old), []byte(changed), 1), 0o600))
}

func TestAnExportOfEachLibraryGivesItsOutputOnEveryDevice(t *testing.T) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		for _, library := range libraries {
			e := kit.Must(conformance.Open(kit.Testdata("exported/" + library)))[0]
			assert.Less(t, kit.Must(e.Verify(t.Context(), d, 0)), 1e-5, library)
			if !kit.Interpreted(d) {
				assert.Greater(t, kit.Must(e.Verify(t.Context(), d, tensor.Float16)), 1e-4, library)
			}
		}
	})
}

func TestTheLayerWithAWrongKernelOrderIsNamed(t *testing.T) {
	t.Parallel()
	for _, library := range libraries {
		for _, layer := range []string{"stem.0", "down.0", "up.0"} {
			dir := exported(t, library)
			kit.EditTensors(t, filepath.Join(dir, artifact.WeightFile), func(weights map[string]*tensorfile.Entry) {
				kernel := weights[layer+".weight"]
				side := map[int]int{8: 2, 27: 3}[kernel.Shape[0]]
				size, old := len(kernel.Data)/kernel.Shape[0], bytes.Clone(kernel.Data)
				for position := range kernel.Shape[0] {
					x, y, z := position/side/side, position/side%side, position%side
					copy(kernel.Data[position*size:][:size], old[((z*side+y)*side+x)*size:])
				}
			})
			assert.ErrorContains(t, verifyExample(t, dir), "the first layer that differs is "+layer+" (", library)
		}
	}
}

func TestOtherDifferencesAreFoundWhereTheyStart(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ old, changed, says string }{
		{`"limit": [12, 9, 6]`, `"limit": [13, 10, 7]`, "differs is down.0 (SparseConv3d), in SparseConv3d: it has the shape"},
		{`"eps": 0.001`, `"eps": 0.1`, "differs is stem.1 (BatchNorm1d), in batch_norm"},
		{`"function": "add"`, `"function": "sub"`, "differs is UNet, in add"},
		{`"name": "output"`, `"name": "other"`, `"output": the model has none`},
		{`"name": "x"`, `"name": "y"`, `"x" is neither`},
	} {
		dir := exported(t, "spconv")
		replaceIn(t, filepath.Join(dir, "graph.json"), c.old, c.changed)
		assert.ErrorContains(t, verifyExample(t, dir), c.says)
	}
}

func TestABadExampleIsRefused(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ old, changed, says string }{
		{`"version":"1"`, `"version":"2"`, "upgrade go-lattice"},
		{`"version":"1"`, `"version":"0"`, "must have a version"},
		{`"0.0001"`, `"1000.0"`, "a tolerance between 0 and 1"},
		{`inputs.x.values`, `inputs.y.values`, "has no inputs.x.values"},
		{`inputs.x.cells`, `inputs.y.cells`, "sparse in only one"},
		{`outputs.output.values`, `results.output.values`, "has none"},
	} {
		dir := exported(t, "spconv")
		replaceIn(t, filepath.Join(dir, "example.safetensors"), c.old, c.changed)
		assert.ErrorContains(t, verifyExample(t, dir), c.says)
	}
}

func TestOneWrongValueInTheOutputFails(t *testing.T) {
	t.Parallel()
	dir := exported(t, "minkowski")
	path := filepath.Join(dir, "example.safetensors")
	f := kit.Must(tensorfile.OpenSafetensors(path))
	output, _ := f.Lookup("outputs.output.values")
	old := kit.Must(output.Bytes())
	require.NoError(t, f.Close())
	changed := bytes.Clone(old)
	hostmem.As[float32](changed)[100] += 0.01
	replaceIn(t, path, string(old), string(changed))
	err := verifyExample(t, dir)
	require.ErrorContains(t, err, `output "output": 1 of`)
	assert.ErrorContains(t, err, "no layer differs")
}

func TestAModelThatIsReplacedTakesItsExampleWithIt(t *testing.T) {
	t.Parallel()
	dir := exported(t, "spconv")
	kit.Must(kit.Must(artifact.Load(kit.CPU(), kit.Testdata("exported/minkowski"))).Save(dir))
	assert.ErrorContains(t, kit.Err(conformance.Open(dir)), "has no example.safetensors")
}
