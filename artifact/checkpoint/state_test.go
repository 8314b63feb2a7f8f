package checkpoint_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact/checkpoint"
	"github.com/golattice/go-lattice/internal/tensorfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

// The file is laid out as OpenPCDet saves one: model_state, with global_step in it, and optimizer_state.
func TestADetectorsCheckpointLoads(t *testing.T) {
	b := nn.NewBuilder(kit.CPU(), 1)
	n := &struct {
		Stem, Head *nn.SubmanifoldConv
		Norm       *nn.BatchNorm
	}{b.SubmanifoldConv(4, 6, kmap.Cube(3)), b.SubmanifoldConv(6, 5, kmap.Cube(1)), b.BatchNorm(6)}
	before := n.Stem.Weight
	require.NoError(t, checkpoint.Load(n, kit.Testdata("checkpoints/ck_detector.pth"), checkpoint.Spconv))
	assert.NotEqual(t, kit.Must(tensor.Values[float32](before)), kit.Must(tensor.Values[float32](n.Stem.Weight)))
}

func TestTrainingStateIsIgnoredButLeftOverWeightsAreNot(t *testing.T) {
	counter := tensorfile.Entry{DType: tensorfile.I64, Shape: []int{1}, Data: make([]byte, 8)}
	indices := tensorfile.Entry{DType: tensorfile.I32, Shape: []int{2}, Data: make([]byte, 8)}
	number := tensorfile.Entry{DType: tensorfile.F32, Data: make([]byte, 4)}
	vector := tensorfile.Entry{DType: tensorfile.F32, Shape: []int{2}, Data: make([]byte, 8)}
	for _, c := range []struct {
		key     string
		entry   tensorfile.Entry
		isState bool
	}{
		{"global_step", counter, true},
		{"global_step", number, true},
		{"n_averaged", counter, true},
		{"stem.max_num_voxels_during_training", counter, true},
		{"epoch", number, true},
		{"best_miou", number, true},
		{"optimizer.state.0.exp_avg", vector, true},
		{"lr_scheduler.last_lr.0", number, true},
		{"rng_state", indices, true},
		{"temperature", number, false},
		{"stem.step", number, false},
		{"step", vector, false},
		{"label_indices", indices, false},
		{"optimizer_head.weight", vector, false},
	} {
		for _, prefix := range []string{"", "model_state.module."} {
			path := edited(t, checkpoint.Spconv, func(e entries) {
				clear(e)
				weight := vector
				e[prefix+"weight"] = &weight
				e[prefix+c.key] = &c.entry
			})
			norm := &nn.RMSNorm{Weight: nn.NewBuilder(kit.CPU(), 1).Filled(1, 2)}
			err := checkpoint.Load(norm, path, checkpoint.Spconv)
			if c.isState {
				require.NoError(t, err, c.key)
				assert.Equal(t, []float32{0, 0}, kit.Must(tensor.Values[float32](norm.Weight)))
				continue
			}
			keys, _ := errors.AsType[*checkpoint.KeyError](err)
			assert.Equal(t, &checkpoint.KeyError{LeftOver: []string{c.key}}, keys)
		}
	}
}

func TestAWeightWithTheNameOfACounterIsStillLoaded(t *testing.T) {
	n := &struct{ Step *tensor.Tensor }{kit.Dense(kit.CPU(), []float32{1})}
	require.NoError(t, checkpoint.Load(n, edited(t, checkpoint.Spconv, func(e entries) {
		clear(e)
		e["step"] = &tensorfile.Entry{DType: tensorfile.F32, Shape: []int{1}, Data: make([]byte, 4)}
	}), checkpoint.Spconv))
	assert.Equal(t, []float32{0}, kit.Must(tensor.Values[float32](n.Step)))
}
