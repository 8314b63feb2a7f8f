package mlir

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
)

// operator writes the current node.
func (w *writer) operator() *value {
	in := w.node.In
	switch o := w.node.Op.(type) {
	case op.Conv:
		return w.conv(o)
	case op.Pool:
		return w.pool(o)
	case op.GlobalPool:
		return w.emit("global_pool", w.result(), w.operands(in...), poolMode.saying(o.Reduction), attribute{name: "batch_size", value: int64(o.Batches)})
	case op.Attach:
		return w.emit("sparse.with_features", w.result(), w.operands(in...))
	case op.Reindex:
		return w.emit("sparse.reindex", w.result(), w.operands(in...), floatAttribute("fill", o.Fill))
	case op.Binary:
		return w.emit("sparse.binary", w.result(), w.operands(in...),
			binaryOp.saying(o.Func), joinKind.saying(o.Join), floatAttribute("lhs_fill", o.Fills[0]), floatAttribute("rhs_fill", o.Fills[1]))
	case op.Cat:
		if o.Fills != [2]float64{} {
			return w.fail("the format fills a cat only with zeros")
		}
		return w.emit("sparse.cat", w.result(), w.operands(in...), joinKind.saying(o.Join))
	case op.Make:
		return w.make(o.Layout, w.operands(in...)...)
	case op.Coords:
		return w.part(in[0], 0)
	case op.RowCount:
		return w.part(in[0], 2)
	case op.Voxelize:
		w.noteBounds(o.Clip)
		return w.emit("voxelize", w.result(), append(w.operands(in[0], in[1]), w.pointExtras(in[0])...),
			append(gridAttributes(o.Grid), voxelReduction.saying(o.Reduction), w.strideOf(o.Layout))...)
	case op.Devoxelize:
		return w.devoxelize(o)
	case op.Embedding:
		return w.emit("embedding_lookup", w.result(), []*value{w.operand(in[0]), w.weight(in[1], "embedding", "weight")})
	case op.Activate:
		return w.activate(o.Function)
	case op.BatchNorm:
		return w.onFeatures("batch_norm", append(w.affine(in[3], in[4]), w.weight(in[1], "channel", "running_mean"), w.weight(in[2], "channel", "running_var")), floatAttribute("eps", o.Eps))
	case op.RowNorm:
		switch o.Norm {
		case backend.LayerNorm:
			return w.onFeatures("layer_norm", w.affine(in[1], in[2]), floatAttribute("eps", o.Eps))
		case backend.RMSNorm:
			return w.onFeatures("rms_norm", []*value{w.vector(in[1], "channel", "weight", 1)}, floatAttribute("eps", o.Eps))
		}
		return w.onFeatures("softmax", nil, attribute{name: "axis", value: int64(-1)})
	}
	return w.fail("the format has no such operation")
}

// operands returns nil for one that is absent.
func (w *writer) operands(in ...*op.Value) []*value {
	values := make([]*value, len(in))
	for i, v := range in {
		if v != nil {
			values[i] = w.operand(v)
		}
	}
	return values
}

func (w *writer) noteBounds(clip bool) {
	if name := fmt.Sprintf("%s (%v)", cmp.Or(w.node.Name, "an operator"), w.node.Op); clip {
		w.clipped = name
	} else {
		w.not = name
	}
}

func (w *writer) strideOf(l op.Layout) attribute {
	if l != (op.Layout{Stride: l.Stride}) {
		w.fail("the format cannot declare a spatial range or a number of batches")
	}
	return tripleAttribute(stride, l.Stride)
}

func (w *writer) make(l op.Layout, parts ...*value) *value {
	return w.emit("sparse.make", w.result(), parts, w.strideOf(l), coordOrder.saying("batch_x_y_z"))
}

// devoxelize cannot spell ⌊u⌋ as the nearest cell on a grid that is moved by half a voxel: in
// float32, points on and near a cell's faces would get their neighbour's features.
func (w *writer) devoxelize(d op.Devoxelize) *value {
	if d.Sampling == op.OwnCell {
		return w.fail("the format samples only the corners of cells: save the network without it, " +
			"or use lattice.DevoxelizeNearest or lattice.DevoxelizeLinear if it was trained so")
	}
	x, xyz := w.node.In[0], w.node.In[1]
	operands := append(w.operands(xyz, x), w.pointExtras(xyz)...)
	return w.emit("devoxelize", w.result(), operands, append(gridAttributes(d.Grid), sampling.saying(d.Sampling))...)
}

type addedKey struct {
	points *value
	suffix string
}

// pointExtras returns the batch indices and the active count of the current node. The
// format needs both, so one that the node lacks becomes another argument.
func (w *writer) pointExtras(points *op.Value) []*value {
	extras := w.operands(w.node.In[2:]...)
	for i, s := range []slot{indices, active} {
		key := addedKey{w.operand(points), []string{"_batch_indices", "_active_rows"}[i]}
		if extras[i] == nil && w.added[key] == nil {
			w.added[key] = w.argument(key.points.name+key.suffix, "tensor", valueType{element: s.element, shape: s.shape})
		}
		extras[i] = cmp.Or(extras[i], w.added[key])
	}
	return extras
}

// onFeatures writes an operation that the format has only for dense tensors.
func (w *writer) onFeatures(name string, weights []*value, attributes ...attribute) *value {
	x, t := w.node.In[0], w.node.Out.Type()
	operands := append([]*value{w.operand(x.Dense())}, weights...)
	if t.Support == nil {
		return w.emit(name, w.result(), operands, attributes...)
	}
	result := w.result()
	features := w.emit(name, w.newValue(result.name+"_rows", w.partTypes(t)[1]), operands, attributes...)
	return w.emit("sparse.with_features", result, []*value{w.operand(x), features})
}

func (w *writer) activate(f activation.Func) *value {
	spelling := activations[f.Kind]
	if spelling[1] == "" {
		return w.onFeatures("elementwise", nil, attribute{name: "kind", value: spelling[0]})
	}
	alpha, beta, threshold := 0.01, 1.0, 20.0 // all must be there, used or not
	switch f.Kind {
	case activation.LeakyReLU:
		alpha = f.Alpha
	case activation.Softplus:
		beta, threshold = f.Alpha, f.Threshold
	}
	return w.onFeatures("activation", nil, activationKind.saying(spelling[0]), approximation.saying(spelling[1]),
		floatAttribute("alpha", alpha), floatAttribute("beta", beta), floatAttribute("threshold", threshold))
}

func (w *writer) conv(c op.Conv) *value {
	in, g := w.node.In, c.Geometry
	if c.Kind == op.Linear {
		return w.onFeatures("linear", []*value{w.weight(in[op.ConvWeight], "linear", "weight"), w.weight(in[op.ConvBias], "bias", "bias")})
	}
	form := convolution{c.Kind, in[op.ConvTarget] != nil, c.Normalized}
	if form.kind == op.Generative && form.target {
		form.kind = op.Transposed
	}
	name, ok := keyOf(convolutions, form)
	switch {
	case c.Groups != 1:
		return w.fail("the format has no grouped convolution")
	case !ok:
		return w.fail("the format has no normalized strided convolution")
	case form.kind == op.Generative && (g.Padding != [3]int{} || g.Dilation != backend.Point().Dilation):
		return w.fail("the format has no generative convolution with padding or dilation")
	case form.kind == op.Strided && !form.target && g != backend.Point():
		w.noteBounds(c.Clip)
	}
	operands := append(w.operands(in[op.ConvInput], in[op.ConvTarget]), w.weight(in[op.ConvWeight], "conv3d", "weight"), w.weight(in[op.ConvBias], "bias", "bias"))
	return w.emit(name, w.result(), operands, append(geometryAttributes(g), floatAttribute("eps", c.Eps), attribute{name: accumulation.name, value: canonical})...)
}

func (w *writer) pool(p op.Pool) *value {
	name, onto := "pool_transpose3d", w.node.In[1] != nil
	switch {
	case p.Kind == op.Strided && onto:
		return w.fail("the format has no pool onto a target")
	case p.Kind == op.Strided:
		name = "pool3d"
	case p.Trilinear:
		name = "trilinear_upsample3d"
	}
	// Going up, clipping only changes the spatial range, which matters to later clipping.
	if !onto && (p.Kind == op.Strided || p.Clip || w.clipsLater()) {
		w.noteBounds(p.Clip)
	}
	return w.emit(name, w.result(), w.operands(w.node.In...), append(attributes{poolMode.saying(p.Reduction)}, geometryAttributes(p.Geometry)...)...)
}

func (w *writer) clipsLater() bool {
	id, _ := ir.ID(w.node.Out)
	return slices.ContainsFunc(w.graph.Nodes[id:], func(n ir.Node) bool { return op.Clips(n.Op) })
}
