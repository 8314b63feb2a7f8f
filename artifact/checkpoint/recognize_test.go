package checkpoint_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact/checkpoint"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

func TestACheckpointIsRecognizedByItsStartOrItsName(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	copied := func(from, name string) string {
		path := filepath.Join(dir, name)
		require.NoError(t, os.WriteFile(path, kit.Must(os.ReadFile(kit.Testdata(from))), 0o600))
		return path
	}
	folder := filepath.Join(dir, "folder.pt")
	require.NoError(t, os.Mkdir(folder, 0o700))

	assert.True(t, checkpoint.Recognizes(copied("checkpoints/formats/types.pt", "pytorch_model.bin")))
	assert.True(t, checkpoint.Recognizes(copied("checkpoints/formats/types.safetensors", "weights")))
	assert.True(t, checkpoint.Recognizes(copied("clouds/street_2k.bin", "damaged.PTH")))
	assert.False(t, checkpoint.Recognizes(copied("clouds/street_2k.bin", "scan.bin")))
	assert.False(t, checkpoint.Recognizes(folder))
	assert.False(t, checkpoint.Recognizes(filepath.Join(dir, "absent.pt")))
}
