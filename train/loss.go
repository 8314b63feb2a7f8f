package train

import (
	"cmp"
	"math"
	"slices"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/tensor"
)

// Loss scores a graph's outputs.
type Loss interface {
	// Evaluate returns the loss, and its gradient for each of the first outputs, or nil for one
	// that it ignores. A gradient has the shape and dtype of the output's features, and is freed
	// after use. The outputs are not to be kept.
	Evaluate(outputs []graph.Value) (loss float64, gradients []*tensor.Tensor, err error)
}

// onHost evaluates a loss of the first output. score replaces the values with their gradients.
func onHost(outputs []graph.Value, score32 func([]float32, op.Type) (float64, error), score64 func([]float64, op.Type) (float64, error)) (float64, []*tensor.Tensor, error) {
	if len(outputs) == 0 {
		return 0, nil, fault.New(fault.ErrArgument, "there are no outputs")
	}
	y := ir.Unwrap(outputs[0]).Dense()
	if y.Type().DType == backend.Float64 {
		return evaluate(y, score64)
	}
	return evaluate(y, score32)
}

func evaluate[T float32 | float64](y *op.Value, score func([]T, op.Type) (float64, error)) (float64, []*tensor.Tensor, error) {
	values, err := tensor.Values[T]((*tensor.Tensor)(y))
	if err != nil {
		return 0, nil, err
	}
	loss, err := score(values, y.Type())
	if err != nil {
		return 0, nil, err
	}
	gradient, err := op.UploadFloats(y.Type(), values)
	return loss, []*tensor.Tensor{(*tensor.Tensor)(gradient)}, err
}

// MeanSquaredError is the mean, over every value of the first output, of its squared distance
// from Target, which has the same shape.
type MeanSquaredError struct{ Target *tensor.Tensor }

// Evaluate implements [Loss].
func (l MeanSquaredError) Evaluate(outputs []graph.Value) (float64, []*tensor.Tensor, error) {
	return onHost(outputs, squaredError[float32](l), squaredError[float64](l))
}

func squaredError[T float32 | float64](l MeanSquaredError) func([]T, op.Type) (float64, error) {
	return func(values []T, t op.Type) (loss float64, _ error) {
		target, err := tensor.Values[T](l.Target)
		if err == nil && !slices.Equal(l.Target.Shape(), t.Shape) {
			err = fault.New(fault.ErrShape, "the output is %v, but the target is %v", t, l.Target)
		}
		if err != nil {
			return 0, err
		}
		n := float64(len(values))
		for i, v := range values {
			gap := float64(v) - float64(target[i])
			loss, values[i] = loss+gap*gap/n, T(2*gap/n)
		}
		return loss, nil
	}
}

// CrossEntropy is the weighted mean, over the labels, of −ln softmax(row)[label], where the rows
// are those of the first output. If no label counts, it is 0.
type CrossEntropy struct {
	// Labels holds the numbers of channels. Negative ones are ignored.
	Labels []int32
	// Rows, if it is not nil, says which row each label is for, as lattice.Points.Rows does for
	// the points of a voxel. Negative ones are ignored. Otherwise there is a label for each row.
	Rows []int32
	// Ignore lists other labels that do not count.
	Ignore []int32
	// Weights, if it is not nil, has one for each class.
	Weights []float64
	// Sets gives meaning to the labels after the last channel: each allows several classes, such as all but
	// ground. It is scored by the sum of their probabilities, and has the least of their weights.
	Sets [][]int32
	// Emphasis, if it is not nil, has a further weight for each label.
	Emphasis []float32
}

// Evaluate implements [Loss].
func (l CrossEntropy) Evaluate(outputs []graph.Value) (float64, []*tensor.Tensor, error) {
	return onHost(outputs, crossEntropy[float32](l), crossEntropy[float64](l))
}

// chains links the labels of each row. Its entries count from 1, and 0 ends a chain.
type chains struct{ first, next []int32 }

// allowed returns the classes of each label that there can be, and its weight.
func (l CrossEntropy) allowed(classes int) (sets [][]int32, weights []float64, _ error) {
	if l.Weights != nil && (len(l.Weights) != classes || !(slices.Min(l.Weights) >= 0)) {
		return nil, nil, fault.New(fault.ErrArgument, "the class weights %v must be %d numbers from 0 up", l.Weights, classes)
	}
	weights = slices.Repeat([]float64{1}, classes)
	copy(weights, l.Weights)
	for class := range int32(classes) {
		sets = append(sets, []int32{class})
	}
	for _, set := range l.Sets {
		distinct := slices.Compact(slices.Sorted(slices.Values(set)))
		if len(set) == 0 || distinct[0] < 0 || int(slices.Max(set)) >= classes {
			return nil, nil, fault.New(fault.ErrRange, "the set %v must list some of the %d classes", set, classes)
		}
		lightest := slices.MinFunc(set, func(a, b int32) int { return cmp.Compare(weights[a], weights[b]) })
		sets, weights = append(sets, distinct), append(weights, weights[lightest])
	}
	return sets, weights, nil
}

func (l CrossEntropy) emphasis(i int32) float64 {
	if l.Emphasis == nil {
		return 1
	}
	return float64(l.Emphasis[i])
}

// gather returns the labels that count, by row, and their total weight.
func (l CrossEntropy) gather(rows int, weights []float64) (byRow chains, total float64, err error) {
	switch {
	case l.Rows == nil && len(l.Labels) != rows, l.Rows != nil && len(l.Labels) != len(l.Rows):
		return byRow, 0, fault.New(fault.ErrShape, "there are %d labels for %d rows", len(l.Labels), cmp.Or(len(l.Rows), rows))
	case l.Emphasis != nil && (len(l.Emphasis) != len(l.Labels) || slices.ContainsFunc(l.Emphasis, func(v float32) bool { return !(v >= 0) })):
		return byRow, 0, fault.New(fault.ErrArgument, "the emphasis must be %d numbers from 0 up", len(l.Labels))
	}
	byRow = chains{make([]int32, rows), make([]int32, len(l.Labels))}
	for i, label := range l.Labels {
		row := i
		if l.Rows != nil {
			row = int(l.Rows[i])
		}
		switch {
		case label < 0 || row < 0 || slices.Contains(l.Ignore, label):
		case int(label) >= len(weights) || row >= rows:
			return byRow, 0, fault.New(fault.ErrRange, "label %d is %d, for row %d, but there are %d classes and %d rows", i, label, row, len(weights), rows)
		default:
			byRow.next[i], byRow.first[row] = byRow.first[row], int32(i+1)
			total += weights[label] * l.emphasis(int32(i))
		}
	}
	return byRow, cmp.Or(total, 1), nil
}

func crossEntropy[T float32 | float64](l CrossEntropy) func([]T, op.Type) (float64, error) {
	const block = 1024
	return func(values []T, t op.Type) (loss float64, _ error) {
		rows, classes := t.Matrix()
		sets, weights, err := l.allowed(classes)
		if err != nil {
			return 0, err
		}
		byRow, total, err := l.gather(rows, weights)
		if err != nil {
			return 0, err
		}
		parts := make([]float64, parallel.Chunks(rows, block))
		parallel.Ranges(t.Device.Backend().Info().Threads, rows, block, func(lo, hi int) {
			e := entropy[T]{sets, make([]float64, len(sets)), make([]float64, classes), make([]float64, classes)}
			part := 0.0
			for row := lo; row < hi; row++ {
				clear(e.shares)
				for i := byRow.first[row]; i > 0; i = byRow.next[i-1] {
					label := l.Labels[i-1]
					e.shares[label] += weights[label] * l.emphasis(i-1) / total
				}
				part += e.ofRow(values[row*classes:][:classes])
			}
			parts[lo/block] = part
		})
		for _, part := range parts {
			loss += part
		}
		return loss, nil
	}
}

// entropy scores one row at a time.
type entropy[T float32 | float64] struct {
	sets         [][]int32
	shares       []float64 // of each label in the whole loss
	exps, wanted []float64 // for each class
}

// ofRow returns the loss, and replaces the scores with their gradients.
func (e *entropy[T]) ofRow(scores []T) (loss float64) {
	top, sum, mass := float64(slices.Max(scores)), 0.0, 0.0
	for c, v := range scores {
		e.exps[c], e.wanted[c] = math.Exp(float64(v)-top), 0
		sum += e.exps[c]
	}
	for label, share := range e.shares {
		if share != 0 {
			mass += share
			loss -= share * (e.want(scores, e.sets[label], share) - top)
		}
	}
	for c := range scores {
		scores[c] = T(mass*e.exps[c]/sum - e.wanted[c])
	}
	return loss + mass*math.Log(sum)
}

// want divides a share among a set of classes by their probabilities. It returns the log of the sum of their exponentials.
func (e *entropy[T]) want(scores []T, set []int32, share float64) float64 {
	if len(set) == 1 {
		e.wanted[set[0]] += share
		return float64(scores[set[0]])
	}
	top, sum := math.Inf(-1), 0.0
	for _, c := range set {
		top = max(top, float64(scores[c]))
	}
	for _, c := range set {
		sum += math.Exp(float64(scores[c]) - top)
	}
	for _, c := range set {
		e.wanted[c] += share * math.Exp(float64(scores[c])-top) / sum
	}
	return top + math.Log(sum)
}
