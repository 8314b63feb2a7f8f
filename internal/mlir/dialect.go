package mlir

import (
	"slices"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
	"github.com/golattice/go-lattice/internal/op/conv"
	"github.com/golattice/go-lattice/internal/op/norm"
	"github.com/golattice/go-lattice/internal/op/pointwise"
	"github.com/golattice/go-lattice/internal/op/voxel"
)

// definition is an operation of the dialect.
type definition struct {
	operands, results []slot
	fields            []field
	checks            []func(*operation) error
	// read applies the operation. in has a value, or nil, for each slot. It is nil for the
	// two that only rename data: weight and sparse.decompose.
	read func(o *operation, in []*op.Value, clip bool) (*op.Value, error)
}

func (d *definition) declares(attribute string) bool {
	return slices.ContainsFunc(d.fields, func(f field) bool { return f.name == attribute })
}

func define(result slot, operands ...slot) *definition {
	result.name = "result"
	return &definition{operands: operands, results: []slot{result}}
}

func (d *definition) with(fields ...field) *definition {
	d.fields = append(d.fields, fields...)
	return d
}

func (d *definition) checking(checks ...func(*operation) error) *definition {
	d.checks = checks
	return d
}

func (d *definition) reading(read func(o *operation, in []*op.Value, clip bool) (*op.Value, error)) *definition {
	d.read = read
	return d
}

// as reads the operation as one operator, whose operands are those at the given places,
// or nil for -1.
func (d *definition) as(operator func(o *operation, clip bool) op.Op, places ...int) *definition {
	return d.reading(func(o *operation, in []*op.Value, clip bool) (*op.Value, error) {
		operands := make([]*op.Value, len(places))
		for i, place := range places {
			if place >= 0 {
				operands[i] = in[place]
			}
		}
		results, err := op.ApplyAll(operator(o, clip), operands...)
		if err != nil {
			return nil, err
		}
		return results[0], nil
	})
}

func weightOf(name, family string) slot { return slot{name: name, kind: weight, family: family} }

var (
	input    = slot{name: "input", kind: sparse}
	second   = slot{name: "second input", kind: sparse}
	target   = slot{name: "target", kind: sparse, cellsOnly: true}
	rows     = slot{name: "features", shape: []int{op.Any, op.Any}}
	rowsF32  = slot{name: "features", element: "f32", shape: []int{op.Any, op.Any}}
	coords   = slot{name: "coordinates", element: "i32", shape: []int{op.Any, 4}}
	points   = slot{name: "points", element: "f32", shape: []int{op.Any, 3}}
	indices  = slot{name: "indices", element: "i32", shape: []int{op.Any}}
	active   = slot{name: "active row count", element: "i32", shape: []int{1}}
	count    = slot{name: active.name, element: "i32", shape: []int{op.Any}}
	bias     = weightOf("bias", "bias")
	scale    = weightOf("scale", "channel")
	geometry = []field{kernelSize, stride, padding, dilation}
)

// convolution is what sets the ten convolutions apart.
type convolution struct {
	kind               conv.Kind
	target, normalized bool
}

var convolutions = map[string]convolution{
	"conv3d":                                 {conv.Strided, false, false},
	"target_conv3d":                          {conv.Strided, true, false},
	"subm_conv3d":                            {conv.Submanifold, false, false},
	"normalized_subm_conv3d":                 {conv.Submanifold, false, true},
	"conv_transpose3d":                       {conv.Transposed, false, false},
	"normalized_conv_transpose3d":            {conv.Transposed, false, true},
	"target_conv_transpose3d":                {conv.Transposed, true, false},
	"target_normalized_conv_transpose3d":     {conv.Transposed, true, true},
	"generative_conv_transpose3d":            {conv.Generative, false, false},
	"normalized_generative_conv_transpose3d": {conv.Generative, false, true},
}

func (c convolution) definition() *definition {
	d := define(input, input, weightOf("weight", "conv3d"), bias.maybe())
	switch c.kind {
	case conv.Submanifold:
		d.with(kernelSize, dilation).checking(oddKernel)
	case conv.Generative:
		d.with(kernelSize, stride)
	default:
		d.with(geometry...)
	}
	if c.normalized {
		d.with(eps)
	}
	if c.target {
		d.operands = slices.Insert(d.operands, 1, target)
	}
	return d.with(accumulation).reading(func(o *operation, in []*op.Value, clip bool) (*op.Value, error) {
		var onto *op.Value
		if c.target {
			onto = in[1]
		}
		r := conv.Relation{Kind: c.kind, Geometry: o.geometry(), Clip: clip}
		return conv.Conv{Relation: r, Groups: 1, Normalized: c.normalized, Eps: o.float("eps")}.Apply(in[0], in[len(in)-2], in[len(in)-1], onto)
	})
}

// activations gives the function for the words of lattice.activation: its kind and its
// approximation. Those of lattice.elementwise have only a kind.
var activations = map[[2]string]activation.Kind{
	{"relu", "none"}: activation.ReLU, {"sigmoid", "none"}: activation.Sigmoid, {"silu", "none"}: activation.SiLU,
	{"leaky_relu", "none"}: activation.LeakyReLU, {"tanh", "none"}: activation.Tanh, {"softplus", "none"}: activation.Softplus,
	{"gelu", "none"}: activation.GELU, {"gelu", "tanh"}: activation.GELUTanh, {"gelu", "fast"}: activation.GELUFast,
	{"exp"}: activation.Exp, {"round"}: activation.Round,
}

func readActivation(o *operation, _ bool) op.Op {
	spelling := [2]string{get[string](o.attributes, "kind")}
	if o.name == "activation" {
		if spelling = [2]string{activationKind.of(o), approximation.of(o)}; spelling[0] != "gelu" || spelling[1] == "precise" {
			spelling[1] = "none"
		}
	}
	var a pointwise.Activate
	a.Kind = activations[spelling]
	switch a.Kind {
	case activation.LeakyReLU:
		a.Slope = o.float("alpha")
	case activation.Softplus:
		a.Beta = o.float("beta")
		a.Threshold = op.Real(o.float("threshold"))
	}
	return a
}

func readPool(o *operation, in []*op.Value, clip bool) (*op.Value, error) {
	p := conv.Pool{Relation: conv.Relation{Kind: conv.Generative, Geometry: o.geometry(), Clip: clip}, Reduction: backend.Mean}
	switch o.name {
	case "pool3d":
		p.Kind, p.Reduction = conv.Strided, poolMode.of(o)
	case "trilinear_upsample3d":
		p.Geometry, p.Trilinear = conv.Tent(p.Geometry.Stride), true
	}
	return p.Apply(in[0], append(in, nil)[1])
}

func rowNorm(kind backend.RowNorm) func(*operation, bool) op.Op {
	return func(o *operation, _ bool) op.Op { return norm.Row{Norm: kind, Eps: o.float("eps")} }
}

var dialect = map[string]*definition{
	"weight": define(slot{kind: weight}).checking(storedAsDeclared).with(
		declare("storage_key", "a string that is not empty", func(key string) bool { return key != "" }),
		layout.field(), declare[packing]("packing", "a #lattice.packing", nil)),
	"sparse.decompose": {operands: []slot{input}, results: []slot{coords, rows, active}},
	"sparse.make": define(input, coords, rows, active).with(stride, coordOrder.field()).checking(sameRowCounts, keepsDType(1)).
		as(func(o *operation, _ bool) op.Op { return cells.Make{Layout: op.Layout{Stride: o.triple(stride)}} }, 0, 1, 2),
	"sparse.with_features": define(input, slot{name: "input", kind: sparse, cellsOnly: true}, rows).checking(keepsDType(1)).
		as(func(*operation, bool) op.Op { return cells.Attach{} }, 0, 1),
	"sparse.reindex": define(input, input, target).with(anyFloat("fill")).checking(keepsDType(0)).
		as(func(o *operation, _ bool) op.Op { return cells.Reindex{Fill: op.Real(o.float("fill"))} }, 0, 1),
	"sparse.binary": define(input, input, second).with(binaryOp.field(), joinKind.field(), anyFloat("lhs_fill"), anyFloat("rhs_fill")).
		as(func(o *operation, _ bool) op.Op {
			fills := [2]op.Real{op.Real(o.float("lhs_fill")), op.Real(o.float("rhs_fill"))}
			return cells.Binary{Func: binaryOp.of(o), Join: cells.Join{Keep: joinKind.of(o), Fills: fills}}
		}, 0, 1),
	"sparse.cat": define(input, input, second).with(joinKind.field()).checking(keepsDType(0, 1)).
		as(func(o *operation, _ bool) op.Op { return cells.Cat{Join: cells.Join{Keep: joinKind.of(o)}} }, 0, 1),

	"pool3d":               define(input, input).with(poolMode.field()).with(geometry...).reading(readPool),
	"pool_transpose3d":     define(input, input, target.maybe()).with(geometry...).reading(readPool),
	"trilinear_upsample3d": define(input, input, target.maybe()).with(stride).reading(readPool),
	"global_pool": define(rows, input).checking(keepsDType(0)).
		with(poolMode.field(), declare("batch_size", "an integer from -1 up", func(n int64) bool { return n >= -1 })).
		as(func(o *operation, _ bool) op.Op {
			return cells.GlobalPool{Reduction: poolMode.of(o), Batches: int(get[int64](o.attributes, "batch_size"))}
		}, 0),

	"voxelize": define(input, points, rowsF32, indices, count).with(voxelSize, origin, voxelReduction.field(), stride).checking(oneCount, keepsDType(1)).
		as(func(o *operation, clip bool) op.Op {
			return voxel.Voxelize{Grid: o.grid(), Layout: op.Layout{Stride: o.triple(stride)}, Reduction: voxelReduction.of(o), Clip: clip}
		}, 0, 1, 2, 3),
	"devoxelize": define(rows, points, input, indices, count).with(voxelSize, origin, sampling.field()).checking(oneCount, keepsDType(1)).
		as(func(o *operation, _ bool) op.Op { return voxel.Devoxelize{Grid: o.grid(), Sampling: sampling.of(o)} }, 1, 0, 2, 3),

	"linear": define(rows, rows, weightOf("weight", "linear"), bias.maybe()).checking(keepsDType(0)).
		reading(func(_ *operation, in []*op.Value, _ bool) (*op.Value, error) {
			return conv.ApplyLinear(in[0], in[1], in[2])
		}),
	"activation": define(rows, rows).checking(keepsDType(0)).as(readActivation, 0).with(activationKind.field(), approximation.field(),
		declare("alpha", "an f32 from 0 up", func(v float32) bool { return v >= 0 }), positive("beta"), anyFloat("threshold")),
	"batch_norm": define(rows, rows, scale, bias, weightOf("mean", "channel"), weightOf("variance", "channel")).with(eps).checking(keepsDType(0)).
		as(func(o *operation, _ bool) op.Op { return norm.Batch{Eps: o.float("eps")} }, 0, 3, 4, 1, 2),
	"layer_norm":  define(rows, rows, scale, bias).with(eps).checking(keepsDType(0)).as(rowNorm(backend.LayerNorm), 0, 1, 2),
	"rms_norm":    define(rows, rows, scale).with(eps).checking(keepsDType(0)).as(rowNorm(backend.RMSNorm), 0, 1, -1),
	"elementwise": define(rowsF32, rowsF32).with(text("kind", "exp", "round")).as(readActivation, 0),
	"softmax": define(rowsF32, rowsF32).with(declare("axis", "-1 or 1", func(n int64) bool { return n == -1 || n == 1 })).
		as(rowNorm(backend.Softmax), 0, -1, -1),
	"embedding_lookup": define(rowsF32, indices, weightOf("table", "embedding")).as(func(*operation, bool) op.Op { return pointwise.Embedding{} }, 0, 1),
}

func init() {
	for name, c := range convolutions {
		dialect[name] = c.definition()
	}
}
