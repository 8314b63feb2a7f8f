package checkpoint

import (
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/tensorfile"
)

// Names that training scripts give to what they save beside the weights.
var (
	// stateGroups hold any number of tensors.
	stateGroups = []string{
		"optimizer", "optimizers", "optimizer_state", "optimizer_states", "optimizer_state_dict",
		"optim", "optim_state", "optim_state_dict",
		"scheduler", "schedulers", "scheduler_state", "scheduler_state_dict",
		"lr_scheduler", "lr_schedulers", "lr_scheduler_state", "lr_scheduler_state_dict",
		"grad_scaler", "amp_scaler", "loss_scaler", "scaler_state", "scaler_state_dict",
		"rng_state", "rng_states", "torch_rng_state", "cuda_rng_state", "random_state",
		"callbacks", "loops",
	}
	// stateNumbers are one value each. So are those that start with "best_".
	stateNumbers = []string{
		"global_step", "step", "steps", "epoch", "start_epoch", "it", "iter", "iteration",
		"loss", "train_loss", "val_loss", "lr", "learning_rate",
	}
)

// isTrainingState reports whether t, under this key, is a counter or a record of training, which plays
// no part in what a network computes.
func isTrainingState(key string, t tensorfile.Tensor) bool {
	outermost, _, nested := strings.Cut(key, ".")
	switch {
	case slices.Contains(stateGroups, outermost), strings.HasSuffix(key, "num_batches_tracked"):
		return true
	case slices.ContainsFunc(t.Shape, func(n int) bool { return n != 1 }):
		return false
	case isInteger(t.DType), strings.HasSuffix(key, ".global_step"):
		return true
	}
	// One float inside a layer may well be learnt, as a quantizer's "step" is.
	return !nested && (slices.Contains(stateNumbers, key) || strings.HasPrefix(key, "best_"))
}

func isInteger(d tensorfile.DType) bool {
	return strings.HasPrefix(string(d), "I") || strings.HasPrefix(string(d), "U")
}
