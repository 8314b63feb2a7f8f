//go:build (amd64 || arm64) && !purego && !noasm

package simd

import "github.com/golattice/go-lattice/internal/activation"

// nativeActivations serves both architectures, whose generators give the routines the same names.
func nativeActivations() map[activation.Kind]activateFunc {
	return map[activation.Kind]activateFunc{
		activation.LeakyReLU:   activateLeakyReLU,
		activation.Sigmoid:     activateSigmoid,
		activation.SiLU:        activateSiLU,
		activation.Tanh:        activateTanh,
		activation.GELU:        activateGELU,
		activation.GELUTanh:    activateGELUTanh,
		activation.GELUFast:    activateGELUFast,
		activation.Softplus:    activateSoftplus,
		activation.Exp:         activateExp,
		activation.Round:       activateRound,
		activation.InverseSqrt: activateInverseSqrt,
		activation.Sqrt:        activateSqrt,
		activation.Log:         activateLog,
		activation.Abs:         activateAbs,
		activation.Reciprocal:  activateReciprocal,
		activation.ELU:         activateELU,
		activation.Clamp:       activateClamp,
		activation.Above:       activateAbove,
	}
}
