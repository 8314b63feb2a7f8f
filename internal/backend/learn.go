package backend

import (
	"context"
	"math"
)

// Learner is a Core that trains in its own memory, so that of a step only the loss and the gradient's norm
// travel. The host never stands in for it: a caller downloads, and does the same itself. Its matrices are
// contiguous, and its sums across rows are in float64, with one order for a given order of rows.
type Learner interface {
	// SumColumns sets dst, one row of any float type, to the sums of the columns of a, or of a·b if b is present.
	SumColumns(dst, a, b Matrix) error
	// RoundedWeightGradient is WeightGradient for float32 matrices, where x and dy may be rounded to the type factors.
	RoundedWeightGradient(ctx context.Context, dst, x, dy Matrix, m Map, groups int, factors DType) error

	// Measure sets the two float64 rows of dst to the mean and the biased variance of each column of x, which has rows.
	Measure(dst, x Matrix) error
	// NormScaling sets the two rows of dst to the scale and the shift that normalize.
	NormScaling(dst Matrix, n BatchNorm) error
	// NormGradients sets the gradients of the weight and the bias, and the three rows a, b and c of factors. The input's
	// gradient is dy·a + x·b + c if the statistics are those of x, and otherwise dy·a.
	NormGradients(dWeight, dBias, factors, dy, x Matrix, n BatchNorm) error

	// CrossEntropy returns the weighted mean of −ln softmax(scores[row])[label], and sets dst to its gradient.
	// It returns NaN if a label or a row is too great.
	CrossEntropy(dst, scores Matrix, l Labels) (float64, error)

	// GradientNorm returns that of all gradients together, or NaN if a batch's variance is beyond float32.
	GradientNorm(l Lesson) (float64, error)
	// Learn updates the weights, their moments and the running statistics. If memory runs out it changes nothing.
	Learn(l Lesson, r Rule) error
}

// BatchNorm has one row of any float type in each matrix. Weight and Bias may be absent.
type BatchNorm struct {
	Mean, Variance, Weight, Bias Matrix
	Eps                          float64
}

// Labels is what scores are judged by. A label or a row that is negative does not count.
type Labels struct {
	// Labels are columns of the scores, and after those rows of Sets.
	Labels []int32
	// Rows is int32, with an entry for each label. If it is absent, each row has a label.
	Rows Matrix
	// Weights has one for each column and each set. Emphasis is nil, or has a further one for each label.
	Weights  []float64
	Emphasis []float32
	// Sets list distinct columns, whose probabilities are added.
	Sets [][]int32
}

// Lesson is what a step has found.
type Lesson struct {
	Parameters []Parameter
	// Batches may share running statistics, and are then taken in order.
	Batches []BatchStatistics
}

// Parameter is a float32 weight, with as many moments as its rule needs.
type Parameter struct {
	Values, Gradient Matrix
	Moments          []Matrix
	Decays           bool
}

// BatchStatistics is what Measure has given for some rows, and the float32 running statistics that it is for.
// Those take NormMomentum of it, with the variance unbiased, if there were two rows or more.
type BatchStatistics struct {
	Measured, Mean, Variance Matrix
	Rows                     int
}

// NormMomentum is the share of each batch in the running statistics of a batch norm.
const NormMomentum = 0.1

// Rule is one step of an optimizer. [Rule.Apply] says what the fields mean.
type Rule struct {
	Adam                    bool // with two moments, or else SGD with one
	Scale, Rate             float32
	Momentum, Decay         float32 // for SGD
	Pull1, Pull2, Eps, Keep float32 // for Adam
}

// Apply updates a weight on the host.
func (r Rule) Apply(values, gradient []float32, moments [][]float32, decays bool) {
	scale, rate, decay, keep := r.Scale, r.Rate, float32(0), float32(1)
	if decays {
		decay, keep = r.Decay, r.Keep
	}
	if !r.Adam {
		momentum, velocity := r.Momentum, moments[0]
		for i, g := range gradient {
			velocity[i] = flush(momentum*velocity[i] + scale*g + decay*values[i])
			values[i] -= rate * velocity[i]
		}
		return
	}
	first, second, pull1, pull2, eps := moments[0], moments[1], r.Pull1, r.Pull2, r.Eps
	for i, g := range gradient {
		g *= scale
		m, v := flush(first[i]+pull1*(g-first[i])), flush(second[i]+pull2*(g*g-second[i]))
		first[i], second[i] = m, v
		values[i] = keep*values[i] - rate*m/(float32(math.Sqrt(float64(v)))+eps)
	}
}

// flush keeps a moment whose gradient stays zero from decaying into the subnormals, which are slow.
func flush(v float32) float32 {
	if math.Float32bits(v)&0x7fffffff < 0x08000000 { // below 4e-34
		return 0
	}
	return v
}
