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
	"github.com/golattice/go-lattice/internal/simd"
	"github.com/golattice/go-lattice/tensor"
)

// Loss scores a graph's outputs.
type Loss interface {
	// Evaluate returns the loss, and its gradient for each of the first outputs, or nil for one
	// that it ignores. A gradient has the shape and dtype of the output's features, and is freed
	// after use. The outputs are not to be kept.
	Evaluate(outputs []graph.Value) (loss float64, gradients []*tensor.Tensor, err error)
}

// scorer returns the loss of values of a type, and sets their gradients, which may be the same memory.
type scorer[T float32 | float64] func(gradients, values []T, t op.Type) (float64, error)

// evaluateFirst evaluates a loss of the first output: on its card if it can, and otherwise on the host.
func evaluateFirst(outputs []graph.Value, onCard cardScorer, score32 scorer[float32], score64 scorer[float64]) (float64, []*tensor.Tensor, error) {
	if len(outputs) == 0 {
		return 0, nil, fault.New(fault.ErrArgument, "there are no outputs")
	}
	y := ir.Unwrap(outputs[0]).Dense()
	if loss, gradients, err := evaluateOnCard(y, onCard); gradients != nil || err != nil {
		return loss, gradients, err
	}
	if y.Type().DType == backend.Float64 {
		return evaluate(y, score64)
	}
	return evaluate(y, score32)
}

func evaluate[T float32 | float64](y *op.Value, score scorer[T]) (loss float64, _ []*tensor.Tensor, _ error) {
	defer op.Hold(y).Release()
	inPlace := op.RequireData(y, "output") == nil && y.Device().OnHost() && y.DType() == op.DTypeOf[T]() && y.Data().Contiguous()
	if inPlace {
		gradient, err := op.Compute(y.Type(), func(dst backend.Matrix) (err error) {
			loss, err = score(backend.Host[T](dst), backend.Host[T](y.Data()), y.Type())
			return err
		})
		if err != nil {
			return 0, nil, err
		}
		return loss, []*tensor.Tensor{(*tensor.Tensor)(gradient)}, nil
	}
	values, err := tensor.Values[T]((*tensor.Tensor)(y))
	if err != nil {
		return 0, nil, err
	}
	if loss, err = score(values, values, y.Type()); err != nil {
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
	return evaluateFirst(outputs, l.onCard, squaredError[float32](l), squaredError[float64](l))
}

func squaredError[T float32 | float64](l MeanSquaredError) scorer[T] {
	return func(gradients, values []T, t op.Type) (loss float64, _ error) {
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
			loss, gradients[i] = loss+gap*gap/n, T(2*gap/n)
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
	// RowsOnDevice may take the place of Rows, as the int32 tensor that lattice.Points.Rows returns. On a card
	// the rows then need not come to the host.
	RowsOnDevice *tensor.Tensor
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
	return evaluateFirst(outputs, l.onCard, crossEntropy(l, exponentials32), crossEntropy(l, exponentials64))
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

// check checks all but the values of the labels and the rows.
func (l CrossEntropy) check(rows int) error {
	if l.Rows != nil {
		rows = len(l.Rows)
	}
	switch onDevice := (*op.Value)(l.RowsOnDevice); {
	case l.Emphasis != nil && (len(l.Emphasis) != len(l.Labels) || slices.ContainsFunc(l.Emphasis, func(v float32) bool { return !(v >= 0) })):
		return fault.New(fault.ErrArgument, "the emphasis must be %d numbers from 0 up", len(l.Labels))
	case onDevice != nil && l.Rows != nil:
		return fault.New(fault.ErrArgument, "give Rows or RowsOnDevice, not both")
	case onDevice != nil:
		return op.Expect(onDevice, "row of each label", backend.Int32, len(l.Labels))
	case len(l.Labels) != rows:
		return fault.New(fault.ErrShape, "there are %d labels for %d rows", len(l.Labels), rows)
	}
	return nil
}

// gather returns the labels that count, by row, and their total weight.
func (l CrossEntropy) gather(rows int, weights []float64) (byRow chains, total float64, err error) {
	onDevice := (*op.Value)(l.RowsOnDevice)
	defer op.Hold(onDevice).Release()
	if err = l.check(rows); err == nil && onDevice != nil {
		l.Rows, err = op.View[int32](onDevice)
	}
	if err != nil {
		return byRow, 0, err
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

func crossEntropy[T float32 | float64](l CrossEntropy, exponentiate exponentials[T]) scorer[T] {
	const block, band = 2048, 64 // the rows of a job, and those that stay in the first-level cache
	return func(gradients, values []T, t op.Type) (loss float64, _ error) {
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
		info := t.Device.Backend().Info()
		kernels := simd.Named(info.ISA)
		parallel.Ranges(info.Threads, rows, block, func(lo, hi int) {
			e := entropy[T]{sets: sets, shares: make([]float64, len(sets))}
			exps, totals := make([]T, band*classes), make([]rowTotal, band)
			part := 0.0
			for first := lo; first < hi; first += band {
				n := min(band, hi-first)
				scores := values[first*classes:][:n*classes]
				exponentiate(kernels, exps[:len(scores)], scores, totals[:n])
				for row := range n {
					for i := byRow.first[first+row]; i > 0; i = byRow.next[i-1] {
						label := l.Labels[i-1]
						e.add(label, weights[label]*l.emphasis(i-1)/total)
					}
					part += e.ofRow(exps[row*classes:][:classes], scores[row*classes:], totals[row])
				}
				copy(gradients[first*classes:], exps[:len(scores)])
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
	sets   [][]int32
	shares []float64 // of each label in the whole loss
	labels []int32   // those that have a share
}

// add gives the next row a label.
func (e *entropy[T]) add(label int32, share float64) {
	if e.shares[label] == 0 && share != 0 {
		e.labels = append(e.labels, label)
	}
	e.shares[label] += share
}

// ofRow returns the loss, replaces the exponentials of the scores with their gradients, and forgets the labels.
func (e *entropy[T]) ofRow(exps, scores []T, total rowTotal) (loss float64) {
	if len(e.labels) > 1 {
		slices.Sort(e.labels)
	}
	mass := 0.0
	for _, label := range e.labels {
		mass += e.shares[label]
	}
	factor := T(mass / total.sum)
	for c := range exps {
		exps[c] *= factor
	}
	for _, label := range e.labels {
		share := e.shares[label]
		loss -= share * (want(exps, scores, e.sets[label], share) - total.top)
		e.shares[label] = 0
	}
	e.labels = e.labels[:0]
	return loss + mass*math.Log(total.sum)
}

// want takes a share from the gradients of a set of classes, divided by their probabilities. It returns the
// log of the sum of their exponentials.
func want[T float32 | float64](gradients, scores []T, set []int32, share float64) float64 {
	if len(set) == 1 {
		gradients[set[0]] -= T(share)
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
		gradients[c] -= T(share * math.Exp(float64(scores[c])-top) / sum)
	}
	return top + math.Log(sum)
}
