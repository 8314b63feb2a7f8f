//go:build !nocuda

package cuda_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/cuda/driver/standin"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/tensor"
)

func TestADriverWhoseKernelsDoNothingIsRefused(t *testing.T) {
	t.Parallel()
	if os.Getenv("STANDIN_LAUNCH") == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = standin.Build(t).Env("STANDIN_LAUNCH=0")
		output, err := child.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return
	}
	require.ErrorIs(t, kit.Err(tensor.Open("cuda")), tensor.ErrFaulty)
	d := kit.Must(tensor.Open("auto"))
	assert.Equal(t, "cpu", d.Name())
	assert.ErrorIs(t, d.Fallback(), tensor.ErrFaulty)
}
