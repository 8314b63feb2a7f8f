package train

import (
	"cmp"
	"math"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

// Optimizer is [SGD] or [AdamW]. Weight decay leaves out vectors: biases, and the scales of norms.
type Optimizer interface {
	// moments returns how many values it keeps for each weight.
	moments() int
	check() error
	// update fills in the rule.
	update(u update)
}

// update is one step of an optimizer, for all weights.
type update struct {
	step int // from 1
	rate float64
	rule *backend.Rule
}

func checkSettings(decay float64, fractions ...float64) error {
	for _, v := range fractions {
		if !(v >= 0 && v < 1 && decay >= 0) {
			return fault.New(fault.ErrArgument, "optimizer settings %v and weight decay %g: the first must be from 0 to below 1, and the last from 0 up", fractions, decay)
		}
	}
	return nil
}

// SGD is stochastic gradient descent, as PyTorch defines it.
type SGD struct{ Momentum, WeightDecay float64 }

func (SGD) moments() int   { return 1 }
func (o SGD) check() error { return checkSettings(o.WeightDecay, o.Momentum) }

func (o SGD) update(u update) {
	*u.rule = backend.Rule{Rate: float32(u.rate), Momentum: float32(o.Momentum), Decay: float32(o.WeightDecay)}
}

// AdamW is Adam with decoupled weight decay, as PyTorch defines it.
type AdamW struct {
	Beta1, Beta2, Eps float64 // 0.9, 0.999 and 1e-8 if they are left out
	WeightDecay       float64
}

func (AdamW) moments() int   { return 2 }
func (o AdamW) check() error { return checkSettings(o.WeightDecay, o.Beta1, o.Beta2, o.Eps) }

func (o AdamW) update(u update) {
	beta1, beta2 := cmp.Or(o.Beta1, 0.9), cmp.Or(o.Beta2, 0.999)
	unbias := math.Sqrt(1 - math.Pow(beta2, float64(u.step)))
	*u.rule = backend.Rule{
		Adam:  true,
		Rate:  float32(u.rate * unbias / (1 - math.Pow(beta1, float64(u.step)))),
		Eps:   float32(cmp.Or(o.Eps, 1e-8) * unbias),
		Keep:  float32(1 - u.rate*o.WeightDecay),
		Pull1: float32(1 - beta1),
		Pull2: float32(1 - beta2),
	}
}
