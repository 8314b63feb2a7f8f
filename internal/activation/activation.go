// Package activation defines the functions of one value that kernels apply.
package activation

import (
	"fmt"
	"math"
)

// Kind names a function. activation.cuh has the same numbers.
type Kind int

// The kinds.
const (
	Identity Kind = iota
	ReLU
	LeakyReLU
	Sigmoid
	SiLU
	Tanh
	GELU
	GELUTanh
	GELUFast
	Softplus
	Exp
	Round
	InverseSqrt
	Sqrt
	Log
	Abs
	Reciprocal
	ELU
	Clamp // x, kept from Alpha to Threshold
	Above // 1 where x > Alpha, and otherwise 0
)

// Func is a function with its parameters. The zero value is the identity.
type Func struct {
	Kind      Kind
	Alpha     float64 // the slope of LeakyReLU, the α of ELU, the β of Softplus, the least value of Clamp, or the bound of Above
	Threshold float64 // of Softplus, or the greatest value of Clamp
}

// Check reports a parameter that makes no sense.
func (f Func) Check() error {
	if !f.hasBounds() {
		return f.checkFactor()
	}
	if math.IsNaN(f.Alpha) || math.IsNaN(f.Threshold) {
		return fmt.Errorf("bounds %g and %g: they must be numbers or infinite", f.Alpha, f.Threshold)
	}
	if f.Kind == Clamp && f.Alpha > f.Threshold {
		return fmt.Errorf("bounds %g and %g: the least value must not be above the greatest", f.Alpha, f.Threshold)
	}
	return nil
}

func (f Func) checkFactor() error {
	finite := math.Abs(f.Alpha) <= math.MaxFloat32
	dividesByZero := f.Kind == Softplus && float32(f.Alpha) == 0
	if !finite || dividesByZero || math.IsNaN(f.Threshold) {
		return fmt.Errorf("parameters %g and %g: they must be numbers, and the beta of softplus must not be 0",
			f.Alpha, f.Threshold)
	}
	return nil
}

func (f Func) hasBounds() bool { return f.Kind == Clamp || f.Kind == Above }

// InFloat32 returns f as float32 arithmetic applies it, with its bounds rounded. So the float32
// nearest to 0.1 is not above 0.1, on any back end, as in PyTorch.
func (f Func) InFloat32() Func {
	if f.hasBounds() {
		f.Alpha = float64(float32(f.Alpha))
		f.Threshold = float64(float32(f.Threshold))
	}
	return f
}

// At is the definition of f. NaN gives NaN, except that it is not Above anything.
func (f Func) At(x float64) float64 {
	switch f.Kind {
	case ReLU:
		return max(x, 0)
	case LeakyReLU:
		if x < 0 {
			return f.Alpha * x
		}
	case Sigmoid:
		return sigmoid(x)
	case SiLU:
		return x * sigmoid(x)
	case Tanh:
		return math.Tanh(x)
	case GELU:
		return x * math.Erfc(-x/math.Sqrt2) / 2
	case GELUTanh:
		return x * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x))) / 2
	case GELUFast:
		return x * sigmoid(1.702*x)
	case Softplus:
		if z := f.Alpha * x; z <= f.Threshold {
			return (max(z, 0) + math.Log1p(math.Exp(-math.Abs(z)))) / f.Alpha
		}
	case Exp:
		return math.Exp(x)
	case Round:
		return math.RoundToEven(x)
	case InverseSqrt:
		return 1 / math.Sqrt(x)
	case Sqrt:
		return math.Sqrt(x)
	case Log:
		return math.Log(x)
	case Abs:
		return math.Abs(x)
	case Reciprocal:
		return 1 / x
	case ELU:
		if x < 0 {
			return f.Alpha * math.Expm1(x)
		}
	case Clamp:
		if x < f.Alpha {
			return f.Alpha
		}
		if x > f.Threshold {
			return f.Threshold
		}
	case Above:
		return oneIf(x > f.Alpha)
	}
	return x
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// Slope is the derivative of At. At a corner it is PyTorch's: that of the negative side for a ReLU,
// 0 for Abs, and 1 for Clamp.
func (f Func) Slope(x float64) float64 {
	// x·sigmoid(u) has the slope s·(1 + x·u′·(1 − s)).
	gated := func(u, slope float64) float64 { return sigmoid(u) * (1 + x*slope*sigmoid(-u)) }
	switch f.Kind {
	case ReLU, LeakyReLU:
		if x <= 0 {
			return f.Alpha
		}
	case Sigmoid:
		return sigmoid(x) * sigmoid(-x)
	case SiLU:
		return gated(x, 1)
	case Tanh:
		return 4 * sigmoid(2*x) * sigmoid(-2*x)
	case GELU:
		return math.Erfc(-x/math.Sqrt2)/2 + x*math.Exp(-x*x/2)/(math.Sqrt2*math.SqrtPi)
	case GELUTanh:
		const c = 2 * math.Sqrt2 / math.SqrtPi
		return gated(c*(x+0.044715*x*x*x), c*(1+3*0.044715*x*x))
	case GELUFast:
		return gated(1.702*x, 1.702)
	case Softplus:
		if z := f.Alpha * x; z <= f.Threshold {
			return sigmoid(z)
		}
	case Exp:
		return math.Exp(x)
	case Round, Above:
		return 0
	case InverseSqrt:
		return -0.5 / (x * math.Sqrt(x))
	case Sqrt:
		return 0.5 / math.Sqrt(x)
	case Log:
		return 1 / x
	case Abs:
		return oneIf(x > 0) - oneIf(x < 0)
	case Reciprocal:
		return -1 / (x * x)
	case ELU:
		if x <= 0 {
			return f.Alpha * math.Exp(x)
		}
	case Clamp:
		return oneIf(f.Alpha <= x && x <= f.Threshold)
	}
	return 1
}
