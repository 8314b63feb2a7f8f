package mlir

import (
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/tensorfile"
)

// packedSuffixes name the words, scales and offsets of a packed weight.
var packedSuffixes = [3]string{".weight", ".scales", ".biases"}

var packedKinds = map[string]op.SchemeKind{"int4": op.PackedInt4, "int8": op.PackedInt8}

// weightKey is all that a loaded weight depends on.
type weightKey struct {
	name, family string
	packing      packing
	dtype        backend.DType
	kernel       [3]int
	channels     int
}

func (r *reader) stored(name string) (tensorfile.Tensor, error) {
	t, ok := r.weights.Lookup(name)
	if !ok {
		return t, invalid("tensor %q is missing from %s", name, WeightFile)
	}
	return t, nil
}

func (r *reader) checkStored(o *operation) (err error) {
	suffixes := packedSuffixes[:]
	if get[packing](o.attributes, "packing").kind == "dense" {
		suffixes = []string{""}
	}
	for i := 0; err == nil && i < len(suffixes); i++ {
		_, err = r.stored(get[string](o.attributes, "storage_key") + suffixes[i])
	}
	return err
}

// weight loads v in the layout that the operators take, for a user whose input has the
// given channels.
func (r *reader) weight(v *value, user *operation, dtype backend.DType, channels int) (w *op.Value, err error) {
	k := weightKey{get[string](v.maker.attributes, "storage_key"), v.typ.family, get[packing](v.maker.attributes, "packing"), dtype, user.triple(kernelSize), channels}
	if r.loaded[k] != nil {
		return r.loaded[k], nil
	}
	if k.family == "conv3d" {
		if err := user.geometry().WithDefaults().Check(); err != nil {
			return nil, err
		}
	}
	if k.packing.kind == "dense" {
		w, err = r.denseWeight(k)
	} else {
		w, err = r.packedWeight(k)
	}
	if err == nil {
		r.loaded[k] = w
		r.recorder.NameWeight(w, k.name)
	}
	return w, err
}

func (k weightKey) volume() int { return max(k.kernel[0]*k.kernel[1]*k.kernel[2], 1) }

// shape returns that of a conv3d or linear weight, as the operators take it.
func (k weightKey) shape(outputs int) []int {
	if k.family == "linear" {
		return []int{k.channels, outputs}
	}
	return []int{k.volume(), k.channels, outputs}
}

func (r *reader) denseWeight(k weightKey) (*op.Value, error) {
	t, err := r.stored(k.name)
	if err != nil {
		return nil, err
	}
	first := append(slices.Clone(t.Shape), 0)[0]
	want, shape, outputsFirst := []int{k.channels}, t.Shape, false
	switch rank := len(t.Shape); {
	case k.family == "embedding":
		want = []int{first, max(append([]int{0}, t.Shape...)[rank], 1)}
	case k.family == "linear", k.family == "conv3d" && rank == 2 && k.volume() == 1:
		want, shape, outputsFirst = []int{first, k.channels}, k.shape(first), true
	case k.family == "conv3d" && rank == 3:
		want = k.shape(t.Shape[2])
	case k.family == "conv3d":
		want, shape, outputsFirst = []int{first, k.kernel[0], k.kernel[1], k.kernel[2], k.channels}, k.shape(first), true
	case k.family == "bias" && rank == 1: // the operator checks it against its own result
		want = t.Shape
	}
	if !slices.Equal(t.Shape, want) {
		return nil, invalid("tensor %q has shape %v, where the operation and its input need %v", k.name, t.Shape, want)
	}
	values, err := t.Floats()
	if err != nil {
		return nil, err
	}
	if outputsFirst {
		values = hostmem.Transposed(values, first)
	}
	return op.UploadFloats(op.Type{Device: r.device, DType: k.dtype, Shape: shape}, values)
}

func (r *reader) packedWeight(k weightKey) (*op.Value, error) {
	var parts [3]tensorfile.Tensor
	for i, suffix := range packedSuffixes {
		parts[i], _ = r.weights.Lookup(k.name + suffix)
	}
	outputs := 1
	if shape := parts[0].Shape; len(shape) == 3 {
		outputs = shape[min(k.volume(), 2)]
	}
	scheme := op.Scheme{
		Kind:      packedKinds[k.packing.kind],
		GroupSize: int(min(k.packing.groupSize, math.MaxInt32)),
		ScaleType: dtypes[k.packing.scaleType],
	}
	words, scales, err := scheme.Parts(r.device, k.shape(outputs))
	if err != nil {
		return nil, err
	}
	var values [3]*op.Value
	for i, want := range []op.Type{words, scales, scales} {
		t, dtype := parts[i], storedTypes[want.DType]
		if t.DType != dtype || !slices.Equal(t.Shape, want.Shape) {
			return nil, invalid("tensor %q is %s %v, where the packing, the operation and its input need %s %v", t.Name, t.DType, t.Shape, dtype, want.Shape)
		}
		data, err := t.Bytes()
		if err != nil {
			return nil, err
		}
		if values[i], err = op.Upload(want, data); err != nil {
			return nil, err
		}
	}
	return scheme.Assemble(k.shape(outputs), values[0], values[1], values[2]), nil
}

var storedTypes = map[backend.DType]tensorfile.DType{
	backend.Int32: tensorfile.U32, backend.Float16: tensorfile.F16, backend.Float32: tensorfile.F32,
}
