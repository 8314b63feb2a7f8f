package graph

import (
	"errors"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op/conv"
)

// ErrCalibration marks a calibration that is missing, malformed, or made for another network. Test
// for it with [errors.Is].
var ErrCalibration = errors.New("bad int8 calibration")

// Calibration says how a graph's features are kept in 8 bits. A [Calibrator] makes one.
type Calibration struct {
	// Layers has an entry for each convolution and linear layer, in the order that they were traced.
	Layers []Layer `json:"layers"`
}

// Layer has the codings of a layer's input, and of what is added to its result. A layer with
// no Input stays in float32.
type Layer struct {
	Input    *Coding `json:"input,omitempty"`
	Residual *Coding `json:"residual,omitempty"`
}

// Coding says that code q, from 0 to 255, stands for (q − Zeros[c])·Scales[c] in channel c.
type Coding struct {
	Scales []float32 `json:"scales"`
	// Zeros is empty if all are 0.
	Zeros []int `json:"zeros,omitempty"`
}

// The scales stay far enough inside float32 that their inverses, and sums of codes, are finite.
const leastScale, greatestScale = 1e-30, 1e30

// Check reports the first entry that is out of range. nil has none.
func (c *Calibration) Check() error {
	for i := 0; c != nil && i < len(c.Layers); i++ {
		if !c.Layers[i].Input.valid() || !c.Layers[i].Residual.valid() {
			return fault.New(ErrCalibration, "layer %d needs scales from %g to %g, and either no zeros or one from 0 to 255 for each", i, leastScale, greatestScale)
		}
	}
	return nil
}

func (c *Coding) valid() bool {
	return c == nil || (len(c.Zeros) == 0 || len(c.Zeros) == len(c.Scales)) &&
		!slices.ContainsFunc(c.Scales, func(s float32) bool { return !(s >= leastScale && s <= greatestScale) }) &&
		!slices.ContainsFunc(c.Zeros, func(zero int) bool { return zero < 0 || zero > math.MaxUint8 })
}

func (c *Coding) inner() *conv.Coding {
	if c == nil {
		return nil
	}
	zeros := make([]uint8, len(c.Scales))
	for i, zero := range c.Zeros {
		zeros[i] = uint8(zero)
	}
	return &conv.Coding{Scales: slices.Clone(c.Scales), Zeros: zeros}
}
